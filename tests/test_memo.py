from crmrules.memo import WordMemo, lazy


def test_a_word_is_worked_out_once():
    asked = []
    memo = WordMemo(lambda word: asked.append(word) or word.upper())
    assert [memo[word] for word in ("a", "b", "a")] == ["A", "B", "A"]
    assert asked == ["a", "b"]


def test_memory_stays_bounded_however_many_and_long_the_words():
    memo = WordMemo(len)
    assert memo["x" * 10_000] == 10_000
    assert not memo
    assert sum(memo[str(number)] for number in range(100_000, 220_000)) == 6 * 120_000
    assert len(memo) <= 50_000


def test_a_lazy_attribute_belongs_to_its_instance():
    class Box:
        @lazy
        def contents(self):
            return []

    one, other = Box(), Box()
    one.contents.append(1)
    assert (one.contents, other.contents) == ([1], [])
