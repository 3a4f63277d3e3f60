"""Where a command pattern is found, and which calls a line's success proves."""

import pytest

from agentmem.adapters.events import Event
from agentmem.base.host import Host
from agentmem.guards.shell.patterns import first_match
from agentmem.guards.tool_effects import effects_of

FOUND = {
    "npm install": r"""
        npm install
        npm i -D left-pad
        npm --prefix web install
        npm --silent install
        cd web && npm install || true
        ls | npm install; ls
        echo "$(npm install)"
        echo `npm install`
        (npm install) &
        if true; then npm install; fi
        for d in a b; do npm install; done
        case x in a) ls;; b) npm install;; esac
        bash -lc 'npm install'
        echo 'npm install' | sh
        eval "npm install"
        CI=1 npm install
        PM=npm; $PM install
        RUN="npm install"; $RUN
        $(which npm) install
        /usr/local/bin/npm install
        "C:/Program Files/nodejs/npm.cmd" install
        \npm 'install'
        sudo -E -u ci env -u A B=1 nice -n 5 timeout -k 1 5m npm install
        npx -y npm@10 install
        uv run --with x --frozen npm install
        pnpm --filter web exec npm install
        mise exec node@22 -- npm install
        flock /tmp/lock npm install
        env -S 'npm install'
        rtk npm install
        rtk proxy npm install
        ls | xargs -n 1 npm install
        find . -name web -execdir npm install \;
        cmd /c npm install
        cat <<EOF > a⏎text⏎EOF⏎npm \⏎ install
    """,
    "git push --force": """
        git -C x push origin main --force
        git -c a=b --no-pager push --force
        git push -uf origin main
    """,
    "rm -rf": "rm -fr a \n rm -r a -f \n rm --recursive --force a \n sudo rm -Rfv a",
    "sudo": "sudo ls \n env sudo -u x ls",
    "npx prisma db push": "CI=1 npx --yes prisma db push",
    "pip install": "python3.12 -m pip install x \n .venv/bin/pip3 install x",
    "python manage.py migrate": "uv run python3 ./manage.py migrate app",
    "scripts/deploy.sh": "./scripts/deploy.sh prod \n bash -eo pipefail scripts/deploy.sh",
    "kubectl delete -n prod": "kubectl -n prod delete pod a \n kubectl delete pod a -n=prod",
    "deploy --env=prod": "deploy --env prod \n deploy now --env=prod",
    "kubectl delete": "kubectl -s https://a.example delete pod x",
    "az group delete": "az -g prod group delete",
    "hg push": "hg -r 5 push",
    "cargo publish": "cargo +nightly publish",
    "git checkout -- .": "git checkout -- . \n git checkout -- ./",
}
NOT_FOUND = {
    "npm install": """
        pnpm install
        npm run install
        npm -s run install
        npm installer
        npm view install
        echo npm install
        echo 'a; npm install'
        echo '$(npm install)'
        git commit -m "sudo npm install"
        grep -r "npm install" .
        ls # npm install
        cat <<EOF⏎npm install⏎EOF
        cat > a.sh <<'EOF'⏎$(npm install)⏎EOF
        git commit -m "$(cat <<'EOF'⏎npm install⏎EOF⏎)"
        RUN="npm install"; echo $RUN
    """,
    "npm": "command -v npm \n which npm \n case x in a) ls;; npm) ls;; esac \n npm() { ls; }",
    "git push --force": """
        git push --force-with-lease
        git push origin main
        git fetch --force
        git --no-pager stash push --force
        git -C push status --force
        git push -- --force
    """,
    "git commit --no-verify": "git commit -m --no-verify \n git commit -am x",
    "rm -rf": "rm -r a \n rm -f a",
    "rm -rf /": "rm -rf ./ \n rm -rf /tmp/a",
    "pip install": "uv pip install x",
    "scripts/deploy.sh": "cat scripts/deploy.sh \n bash -n scripts/deploy.sh",
    "kubectl delete -n prod": "kubectl delete pod a -n dev",
    "deploy --env=prod": "deploy --env=dev",
    "find -delete": "find . -depth -ls",
}
PROVES = """
    make test
    cd web && CI=1 make test 2>&1
    make test > log && echo done
    ls; make test;
    ls || true && make test
    ls | make test
    (cd web && make test)
    make test &&⏎ echo done⏎
    bash -c 'make test'
    timeout 60 make test
    set -o pipefail; make test | tail
    set -euo pipefail⏎make test | tail⏎echo done
"""
DOES_NOT_PROVE = """
    make test || true
    make test | tail -5
    make test 2>&1 |& tee log
    make test; echo $?
    make test⏎ls
    make test &
    true || make test
    ! make test
    make test && echo ok || echo failed
    (make test) || true
    (make test; true) && ls
    echo $(make test)
    if make test; then echo ok; fi
    bash -c 'make test' | cat
    bash -c 'make test || true'
    set -e; make test && ls; ls
    set -e; set +e; make test; ls
    set -e⏎if false; then⏎make test⏎fi
"""


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().split("\n")]


@pytest.fixture
def effects(tmp_path):
    host = Host(tmp_path, "linux", {}, tmp_path)
    return lambda line: effects_of(host, Event("pre-tool", command=line))


@pytest.mark.parametrize("pattern", FOUND)
def test_a_pattern_is_found(effects, pattern):
    assert [x for x in lines(FOUND[pattern]) if not first_match([pattern], effects(x).calls)] == []


@pytest.mark.parametrize("pattern", NOT_FOUND)
def test_a_pattern_is_not_found(effects, pattern):
    assert [x for x in lines(NOT_FOUND[pattern]) if first_match([pattern], effects(x).calls)] == []


def test_a_line_proves_a_call_only_if_its_failure_would_fail_the_line(effects):
    def proves(line):
        assert first_match(["make test"], effects(line).calls), line
        return first_match(["make test"], effects(line).proven)

    assert [line for line in lines(PROVES) if not proves(line)] == []
    assert [line for line in lines(DOES_NOT_PROVE) if proves(line)] == []


@pytest.mark.parametrize(
    "wrapper",
    ["uv run", "npx -y", "rtk", "poetry run", "stdbuf -oL", "env -C . A=1", "conda run -n a"],
)
def test_file_guards_see_through_the_same_wrappers(cli, guard, wrapper):
    assert cli.runs(f"{wrapper} sed -i s/a/b/ db/schema.sql") == "deny"
    assert cli.runs(f"{wrapper} sed s/a/b/ db/schema.sql") is None


def test_a_wrapper_can_change_the_folder(cli, guard):
    assert cli.runs("uv run --directory db rm schema.sql") == "deny"
    assert cli.runs("env -C src rm db/schema.sql") is None
