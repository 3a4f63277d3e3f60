"""Notice a folder that a sparse checkout has left out of the working tree."""

import os

from agentmem.base.host import Host
from agentmem.project.checkout import Checkout


def is_left_out(host: Host, checkout: Checkout | None, folder: str) -> bool:
    """Whether git tracks files in `folder` that it does not check out."""
    if checkout is None or not os.path.isfile(checkout.git_dir / "info" / "sparse-checkout"):
        return False
    from agentmem.project.git import GitError, git  # few checkouts are sparse

    try:
        listing = git(host, checkout.root, "ls-files", "-t", "-z", "--", folder, timeout=3)
    except GitError:
        return False
    skipped = (line[2:] for line in listing.split("\0") if line.startswith("S "))
    return any(not os.path.lexists(checkout.root / name) for name in skipped)
