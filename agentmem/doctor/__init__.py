"""Check what is wired, by reading it and by running it.

This module is callable: `agentmem.doctor(...)` is `agentmem.doctor.main.doctor(...)`. The public
function and this released package have one name, and importing a package makes it an attribute of
its parent. That would replace a plain function, so one object has to be both.
"""

import sys
from types import ModuleType
from typing import Any


class _CallableModule(ModuleType):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        from agentmem.doctor.main import doctor  # so that importing the package stays cheap

        return doctor(*arguments, **keywords)


sys.modules[__name__].__class__ = _CallableModule
