"""Which values in a server entry count as secrets."""

import pytest

from agentmem.adapters.servers.values import BRACES
from agentmem.installer.servers.secrets import SecretFinder

RANDOM = "q7Zk2" + "Vx9Lm4Tb8Wd1Rn6"
FINDER = SecretFinder(
    {"CI_TOKEN": "plain-words-only", "DB_PASS": "sequential", "EDITOR": "my-long-editor"}
)


def hidden(label, text):
    return BRACES.spell(FINDER.hide(BRACES.parse(text), label))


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
