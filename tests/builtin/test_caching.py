from evaluation_server.support.caching import SizedMemo


def test_a_memo_stays_within_its_size_and_computes_again_only_what_it_dropped():
    computed = []
    memo = SizedMemo(lambda text: computed.append(text) or text.upper(), len, 5)
    texts = ["ab", "cd", "ab", "too long", "too long", "cd", "ef", "ab"]
    for text in texts:
        assert memo[text] == text.upper()
        assert sum(map(len, memo.values())) <= 5
    assert computed == ["ab", "cd", "too long", "too long", "ef", "ab"]
