"""The phrases that the severity rules look for, the gravest first."""

import re
from dataclasses import dataclass

from broker.text.cues import cue_pattern
from broker.text.tone import CANNOT, DOES_NOT

CRITICAL, HIGH, MEDIUM = 8, 4, 2


@dataclass(frozen=True, slots=True)
class Harm:
    name: str
    points: int
    pattern: re.Pattern[str]
    # Whether the product misbehaves, as against being disliked.
    is_fault: bool = True


_WORK = (
    r"(?:data|work|notes?|files?|documents?|records?|entries|photos?|projects?|playlists?|changes|edits"
    r"|history|drafts?|invoices?|contacts|messages|tasks|everything)"
)
_VANISHED = r"(?:gone|lost|deleted|wiped|erased|disappeared|vanished|corrupted|overwritten)"

HARMS = (
    Harm(
        "lost data",
        CRITICAL,
        cue_pattern(
            rf"""
            data loss|(?:lost|loses|losing|lose|deleted|wiped|erased|corrupted|overwrote) (?:[\w']+ ){{0,4}}{_WORK}
            {_WORK} (?:(?:is|are|was|were|has|have|got|been|all|just|simply|now|completely) ){{0,3}}{_VANISHED}
            """
        ),
    ),
    Harm(
        "a security risk",
        CRITICAL,
        cue_pattern(
            r"""
            hacked|breach(?:ed)?|compromised|vulnerability|security (?:hole|flaw|incident)|fraud\w*|stolen
            unauthori[sz]ed|(?:data|passwords?|details) (?:\w+ )?(?:leak\w*|exposed)|(?:leak\w+|exposed) (?:\w+ )?data
            see (?:another|other|someone else's) (?:customer|user|compan|account|people)[\w']*
            """
        ),
    ),
    Harm(
        "a wrong charge",
        CRITICAL,
        cue_pattern(
            r"""
            (?:charged|billed|debited) (?:\w+ ){0,3}(?:twice|two times|double)|double[- ](?:charg|bill)\w+
            overcharg\w+|duplicate (?:charge|payment)s?|(?:charged|billed) (?:\w+ ){0,2}after (?:\w+ )?cancel\w+
            """
        ),
    ),
    Harm(
        "no access",
        CRITICAL,
        cue_pattern(
            rf"""
            locked (?:\w+ )?out|outage|(?:site|service|system|app|server|production|everything) (?:is|was|went) down
            (?:{CANNOT}|won'?t let (?:me|us)|(?:nobody|no one|none of us) can) (?:even )?(?:log|sign) ?-?(?:in|on|into)
            {CANNOT} (?:access|get into) (?:my|our|the) account
            """
        ),
    ),
    Harm(
        "a crash",
        HIGH,
        cue_pattern(r"crash\w*|freez(?:es|ing)|froze|hangs|hanging|force clos\w+|unresponsive"),
    ),
    Harm(
        "something that does not work",
        HIGH,
        cue_pattern(
            rf"""
            broken?|unusable|fail(?:s|ed|ing|ures?)?|stop(?:s|ped) \w+ing|no longer \w+s|times? out|timed out|blocker
            {DOES_NOT} (?:even |be )?(?:work|load|open|start|sync|play|sav|connect|send|arriv|launch|upload)\w*
            {CANNOT} (?:even )?(?:use|open|access|pay|save|send|play|sync|export|upload|connect|complete|finish)
            """
        ),
    ),
    Harm(
        "a risk of losing the customer",
        HIGH,
        cue_pattern(
            r"""
            cancel\w* (?:my|our|the) (?:subscription|account|plan|contract|premium)|uninstall\w*|deal[- ]?breaker
            (?:will|may|might|going to|about to|have to) (?:cancel|leave|switch|churn)|(?:not|won'?t) (?:be )?renew\w*
            (?:switching|moving|going back) to (?:a competitor|another|something else)|(?:want|demand) a refund
            (?:evaluating|looking at|looking for) (?:an? )?(?:alternative|competitor)s?|money back
            """
        ),
        is_fault=False,
    ),
    Harm(
        "a fault",
        MEDIUM,
        cue_pattern(
            rf"""
            bugs?|buggy|glitch\w*|errors?|wrong|incorrect\w*|missing|disappear\w*|vanish\w*|gone|stuck|declined
            duplicat\w+|drains?|keeps (?!(?:get|improv|everyth)\w+)\w+ing|{DOES_NOT} (?:show|appear|updat|receiv|match)\w*
            """
        ),
    ),
    Harm(
        "slowness",
        MEDIUM,
        cue_pattern(r"slow\w*|lag(?:s|gy|ging)?|sluggish|takes? (?:forever|ages|too long)"),
    ),
    Harm(
        "friction",
        MEDIUM,
        cue_pattern(
            rf"""
            confus\w+|frustrat\w+|annoy\w+|clunky|painful|difficult|hard to|workaround|expensive|overpriced
            terrible|horrible|awful|useless|worst|hate|sucks|unacceptable|disappoint\w+|too many
            {CANNOT} (?!live|recommend|imagine|beat|go|say|thank|be|wait|ask|believe)\w+
            """
        ),
        is_fault=False,
    ),
)

# Sources in which a customer took trouble to raise a problem, or in which money hangs on it.
PRESSING_SOURCE = re.compile(r"ticket|support|escalat|incident|churn|cancel|sales|zendesk|intercom|helpdesk")
