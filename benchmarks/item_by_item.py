"""The speed baseline: the usual libraries called once per item, for only a few of our measures."""

import hashlib
import json
import re
import warnings
from collections import Counter
from datetime import datetime

import datasketches
import snowballstemmer
from bs4 import BeautifulSoup

from streams.text.stop_words import stop_words

LETTERS = re.compile(r"[^\W\d_]+")


class ItemByItem:
    def __init__(self):
        self.stem = snowballstemmer.stemmer("english").stemWords
        self.sketches = (
            datasketches.hll_sketch(14),
            datasketches.count_min_sketch(4, 2**16),
            datasketches.frequent_strings_sketch(14),
        )
        self.daily, self.lengths, self.texts = Counter(), Counter(), set()

    def read(self, lines):
        with warnings.catch_warnings(action="ignore"):
            for line in lines:
                self._count(json.loads(line))

    def _count(self, row):
        description = BeautifulSoup(row.get("description", ""), "lxml").get_text(" ")
        text = f"{row.get('title', '')} {description}"
        words, stops = LETTERS.findall(text.lower()), stop_words("en")
        self.daily[row["feed"], datetime.fromisoformat(row["published"]).date()] += 1
        self.lengths[len(words)] += 1
        self.texts.add(hashlib.md5(text.encode()).digest())
        distinct, counts, frequent = self.sketches
        for term in self.stem([word for word in words if word not in stops]):
            distinct.update(term)
            counts.update(term)
            frequent.update(term)
