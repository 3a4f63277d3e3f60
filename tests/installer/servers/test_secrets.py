"""Which values in a server entry count as secrets."""

import shlex

import pytest

from agentmem.adapters.servers.definition import ServerDefinition
from agentmem.adapters.servers.values import BRACES
from agentmem.installer.servers.masking import scrubbed
from agentmem.installer.servers.secrets import SecretFinder

RANDOM = "q7Zk2" + "Vx9Lm4Tb8Wd1Rn6"
FINDER = SecretFinder(
    {"CI_TOKEN": "plain-words-only", "DB_PASS": "sequential", "EDITOR": "my-long-editor"}
)


def hidden(label, text):
    return BRACES.format(FINDER.hide(BRACES.parse(text), label))


@pytest.mark.parametrize(
    ("label", "text", "shown"),
    [
        ("DB_PASSWORD", "two words", "…"),
        ("apiKey", "abc", "…"),
        ("GITHUB_PAT", "abc", "…"),
        ("Authorization", "Bearer abc", "Bearer …"),
        ("Authorization", "Basic ${USER}:hunter2", "Basic ${USER}:…"),
        ("X-Custom", "Bearer abc", "Bearer …"),
        ("", f"${{BASE}}/s/{RANDOM}", "${BASE}/s/…"),
        ("Cookie", "id=abc; x=1", "…"),
        ("TOKEN", "${TOKEN:-abc}", "${TOKEN:-…}"),
        ("", "${TOKEN:-abc}", "${TOKEN:-…}"),
        ("ANYTHING", RANDOM, "…"),
        ("ANYTHING", "is plain-words-only", "is …"),
        ("--api-key", "abc", "…"),
        ("-u", "me:abc", "me:…"),
        ("", "--token=a b;c", "--token=…"),
        ("", "--env=API_KEY=abc", "--env=API_KEY=…"),
        ("-e", "DB_PASS=abc", "DB_PASS=…"),
        ("--header", "X-Api-Key:abc", "X-Api-Key:…"),
        ("--header", "Authorization: Bearer abc", "Authorization: Bearer …"),
        ("-c", "run --token abc -v", "run --token … -v"),
        ("-c", "TOKEN='a b' run", "TOKEN='…' run"),
        ("--config", '{"apiKey":"abc","n":1}', '{"apiKey":"…","n":1}'),
        ("", "Server=db;Password=abc;", "Server=db;Password=…;"),
        ("DATABASE_URL", "postgres://me:p@ss/w@db/shop", "postgres://me:…@db/shop"),
        ("", "redis://:abc@db", "redis://:…@db"),
        ("", "https://abcdefghijklmn@example.com", "https://…@example.com"),
        ("", "https://example.com/mcp?v=1&key=abc", "https://example.com/mcp?v=1&key=…"),
        ("", f"https://example.com/s/{RANDOM}/mcp", "https://example.com/s/…/mcp"),
        ("", "https://example.com/3f2b8c1e-aaaa-4bbb-8ccc-0d9e8f7a6b5c", "https://example.com/…"),
    ],
)
def test_a_secret_is_hidden(label, text, shown):
    assert hidden(label, text) == shown


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("LOG_LEVEL", "debug"),
        ("LITERAL", "pa$word"),
        ("MAX_TOKENS", "4096"),
        ("USE_AUTH", "true"),
        ("TOKEN_FILE", "token.txt"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/keys/shop.json"),
        ("AUTH_URL", "https://auth.example.com:8443/login"),
        ("Authorization", "Bearer ${TOKEN}"),
        ("Authorization", "token ${TOKEN}"),
        ("Cookie", "session=${ID}"),
        ("--header", "Authorization: Bearer ${TOKEN}"),
        ("-e", "GITHUB_PERSONAL_ACCESS_TOKEN"),
        ("-u", "1000:1000"),
        ("--no-auth", "server.js"),
        ("-y", "@modelcontextprotocol/server-sequential-thinking@2025.7.1"),
        ("", "awslabs.aws-documentation-mcp-server@latest"),
        ("", "token-server:latest"),
        ("", "ghcr.io/acme/mcp@sha256:" + "3f2b8c1e" * 8),
        ("", "/nix/store/9a8b7c6d5e4f3g2h1i0j9k8l7m6n5o4p-node/bin/node"),
        ("", "postgres://me:${PASSWORD}@db/shop"),
        ("", "http://localhost:3845/mcp?email=me@example.com"),
        ("", "my-long-editor"),
    ],
)
def test_an_ordinary_value_is_left_alone(label, text):
    assert hidden(label, text) == text


def hidden_line(line):
    server = ServerDefinition(command=tuple(map(BRACES.parse, shlex.split(line))))
    return shlex.join(map(BRACES.format, FINDER.without_secrets(server).command))


@pytest.mark.parametrize("password", ["swordfish", "Tr0ub4dor!", "S3c.r3t_x", "20240229"])
@pytest.mark.parametrize(
    "line",
    [
        "db-mcp -p PW",
        "db-mcp -p=PW",
        "db-mcp -u root -p PW -P 3306",
        "db-mcp -u node -p PW",
        "mysql-mcp -uroot -pPW app",
        "npx -y -p pkg db-mcp -p PW",
        "cmd /c npx -y @acme/db@1.0 -p PW",
        "uvx --from pkg -p 3.12 db-mcp -p PW",
        "uvx -n db-mcp -p PW",
        "node server.js -p PW",
        "docker run -p 8080:80 image -p PW",
        "sshpass -p PW ssh -p 22 host",
        "sql-mcp -U sa -P PW",
        "redis-mcp -h cache -a PW",
        "directory -D cn=admin -w PW",
        "db-mcp -p ${PASS:-PW}",
        "db-mcp --dbpass PW",
        "db-mcp --user=me:PW",
        "db-mcp --proxy-user me:PW",
        "files -U me%PW",
        "sh -c 'mkdir -p out && db-mcp -p PW -v'",
        """sh -c 'db-mcp -u me -p"PW"; true'""",
        "sh -c 'sqlplus -S scott/PW'",
        "run 'root:PW@tcp(db:3306)/app'",
        "run '--conn=root:PW@unix(/tmp/mysql.sock)/app'",
        "run -e 'DB=${DB_USER}:PW@tcp(db)/app?parseTime=true'",
        "run root:PW@/app",
        "run me:PW@account/db/schema?warehouse=w",
        "run me:PW@10.0.0.5:3128",
        "run me:PW@${HOST}",
        "run scott/PW@db",
        "run app-user/PW@db:1521/orcl",
        "run :PW@cache:6379",
        "run /password:PW",
        "curl -ume:PW",
        """run '["-u","me","-p","PW"]'""",
        "run scott/PW@10.0.0.5",
        "run 'sys/PW@//db:1521/orcl as sysdba'",
        "run 'scott/PW@(DESCRIPTION=(ADDRESS=(HOST=db)))'",
        "run jdbc:oracle:thin:scott/PW@db:1521:xe",
        "run userid=scott/PW",
        "run 'jdbc:db2://db:50000/app:user=me;password=PW;'",
        "run 'host=db user=me password=PW dbname=app'",
        "run 'AccountName=me;AccountKey=PW'",
        "run postgres://me@server:PW@db/app",
        "run https://example.com/mcp?db=mysql%3A%2F%2Fme%3APW%40db",
        """run '{"connection":"scott/PW@db"}'""",
    ],
)
def test_a_password_in_a_command_is_hidden_and_nothing_else(line, password):
    assert shlex.split(hidden_line(line.replace("PW", password))) == shlex.split(
        line.replace("PW", "…")
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("root:p@s:s/w d@tcp(db)/app", "root:…@tcp(db)/app"),
        ('scott/"p@s/s"@db', "scott/…@db"),
        ("Server=db;Password=two words&more;Pooling=true", "Server=db;Password=…;Pooling=true"),
        ("Driver={X};PWD={a;b}}c};UID=me", "Driver={X};PWD=…;UID=me"),
        ("-u root -p swordfish", "-u root -p …"),
        ("-u root -p 1234 -P 3306", "-u root -p … -P 3306"),
    ],
)
@pytest.mark.parametrize("label", ["", "DATABASE", "X-Database"])
def test_a_password_of_any_characters_is_hidden_whole(label, text, shown):
    assert hidden(label, text) == shown


@pytest.mark.parametrize(
    "line",
    [
        "docker run -i -p 8080:80 -p 127.0.0.1:53:53/udp -p8080:80 -p 7000-7010:7000-7010 image",
        "docker run -p ${PORT}:8080 -p ${PORT:-3000} -P image",
        "docker run -u node:node -w /app -a stdin -t image -P -i mcp/mysql",
        "docker run -u 1000 -P image",
        "docker run -u 1000:1000 -a stdout -w app image",
        "docker run mcp/fetch@sha256:3f2b8c1e node:20@sha256:3f2b8c1e",
        "docker compose -f dev.yml -p shop run server",
        "npx -p pkg server",
        "npx --registry https://example.com -y -p typescript -p other-pkg server",
        "cmd /c npx.cmd -p pkg server",
        "/usr/bin/npm exec -p pkg -- server",
        "npx -y @scope/pkg@1.0 pkg@latest npm:pkg@1.2.3 jsr:@std/http@1 alias@npm:pkg@2",
        "npx github:acme/server@my-branch acme/server@v1.2.0 acme/server@main acme/s@3f2b8c1",
        "uvx -p python3.12 --from git+https://github.com/acme/server@topic server",
        "uvx --from git+ssh://git@github.com/acme/server.git@topic server",
        "go run github.com/acme/server@topic",
        "cargo run --release -p server",
        "dotnet run -p src/Server",
        "npx -y --loglevel error -p mcp-remote mcp-remote",
        "nx run-many -t serve -p api",
        "server -t toolset1",
        "db-mcp -u me -p 5433 && db-mcp -u me -p ${PORT}",
        "python -u src/server.py -p 8000",
        "server -p 3000 -t stdio -port 80 -pretty -path=x",
        "server -p ./project -p /srv/app -p ~/code -p tsconfig.json -p ${PASSWORD}",
        "server -p --verbose -p",
        "server --repo acme/shop@topic --to mailto:me@example.com git@github.com:acme/shop",
        "ssh -p 2222 me@host server",
        "sh -c 'mkdir -p out && npx -p pkg server -p ${PORT} -p $PORT'",
        "psql-mcp -U me -p 5432",
        "server --user CORP/me -v data:/srv@host",
        "run 'root:${PW}@tcp(db:3306)/app' scott/${PW}@db 'root@tcp(db)/app'",
        "run node_modules/@scope/pkg/index.js 'C:\\Users\\me@corp\\server.js'",
    ],
)
def test_an_ordinary_command_is_left_alone(line):
    assert shlex.split(hidden_line(line)) == shlex.split(line)


@pytest.mark.parametrize("password", ["12345", "/hunter2x"])
def test_beside_a_user_a_password_may_look_like_a_port_or_a_path(password):
    assert hidden_line(f"db-mcp -u root -p {password}") == "db-mcp -u root -p '…'"


def test_a_short_password_is_masked_in_what_a_server_prints():
    server = ServerDefinition(command=(("run",), ("scott/tiger@db",)))
    assert scrubbed("wrong: tiger.", server, FINDER, {}) == "wrong: …."
