"""Words too common to be terms."""

from functools import cache

# Function words only. The usual longer lists also drop words that make news, such as "bill", "fire" and "state".
_ENGLISH = """
about above across after again against all almost along already also although always am among an and another any anybody
anyone anything anyway anywhere are aren't around as at be because been before being below beside besides between beyond
both but by can can't cannot could couldn't did didn't do does doesn't doing don't done down during each either else
enough etc even ever every everybody everyone everything everywhere few for from further had hadn't has hasn't have
haven't having he her here hers herself him himself his how however if in into is isn't it its itself just least less
many may me might more most much must mustn't my myself neither never no nobody none nor not nothing now of off often on
once only onto or other others otherwise our ours ourselves out over own per perhaps quite rather same shall she should
shouldn't since so some somebody someone something sometimes somewhere still such than that the their theirs them
themselves then there therefore these they this those though through throughout thus to too toward towards under unless
until up upon us very via vs was wasn't we were weren't what whatever when whenever where whereas wherever whether which
while who whoever whom whose why will with within without won't would wouldn't yet you your yours yourself yourselves
"""


@cache
def stop_words(language: str) -> frozenset[str]:
    """Empty for a language that has no list."""
    if language == "en":
        return frozenset(_ENGLISH.split())
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))
