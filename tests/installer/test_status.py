"""Reading what is wired."""

import sys

from tests.support.wiring import install


def test_asking_whether_hooks_reach_imports_no_slow_library(home):
    install(home.host, "codex")
    code = (
        "import sys; from agentmem.adapters.registry import get;"
        "from agentmem.base.host import Host; from agentmem.installer.status import hooks_reach;"
        "print(hooks_reach(get('codex'), Host.current()),"
        " {'tomlkit', 'ruamel', 'jsonschema', 'filelock', 'rich'} & sys.modules.keys())"
    )
    done = home.spawn([sys.executable, "-c", code])
    assert done.stdout == "True set()\n", done.stderr
