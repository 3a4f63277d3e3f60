"""The words for where a decision stands, as alternatives for a regular expression."""

ENDED = (
    r"super[sc]eded|rejected|deprecated|withdrawn|obsoleted?|replaced|reverted|reversed|revoked"
    r"|retired|abandoned|declined|cancell?ed|archived|not accepted"
)
ACCEPTED = r"accepted|approved|adopted|implemented|active|decided|agreed|final|done"
OPEN = r"proposed|draft|pending|deferred|on hold|(?:in|under) (?:review|discussion|consideration)"
ANY_STATUS = rf"{ENDED}|{ACCEPTED}|{OPEN}"
