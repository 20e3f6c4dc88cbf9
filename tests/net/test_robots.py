import pytest

from saba.net.robots import RobotsRules


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        ("Crawl-delay: 2.5", 2.5),
        ("Request-rate: 2/1m", 30),
        ("Crawl-delay: nan", 0),
        ("Crawl-delay: -1", 0),
        ("Request-rate: 0/1", 0),
        (f"Request-rate: 1/{'9' * 400}", 7 * 86400),
        (f"Request-rate: 1/-{'9' * 400}", 0),
    ],
)
def test_the_delay_is_a_usable_number(line, seconds):
    assert RobotsRules(f"User-agent: *\n{line}").crawl_delay == seconds
