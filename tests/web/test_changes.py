import random
from datetime import UTC, datetime

import pytest

from saba.web.html.content_lines import content_lines, text_lines
from saba.web.text.changes import Copy, difference
from support.versions import OTHER_STORY, STORY, article

URL = "http://coast.org/story"
# 25 Khordad 1404, a Sunday, and three days later.
FIRST = datetime(2025, 6, 15, 10, 20, tzinfo=UTC).timestamp()
SECOND = datetime(2025, 6, 18, 16, 45, tzinfo=UTC).timestamp()


def compare(before, after):
    return difference(Copy(content_lines(before, URL), FIRST), Copy(content_lines(after, URL), SECOND))


def changed(before, after):
    return compare(article(extra=before), article(extra=after)).changed


NOISE = [
    ("10:20:07", "16:45:59"),
    ("Page built 2025-06-15T10:20:07.123Z", "Page built 2025-06-18T16:45:00.9Z"),
    ("Sun, 15 Jun 2025 10:20:07 GMT", "Wed, 18 Jun 2025 16:45:00 GMT"),
    ("Sun Jun 15 10:20:07 2025", "Wed Jun 18 16:45:00 2025"),
    ("Tehran 13:50", "Tehran 20:15"),
    ("10:20 AM", "4:45 PM"),
    ("Server time: 03:11", "Server time: 07:58"),
    ("Sunday, June 15, 2025", "Wednesday, June 18, 2025"),
    ("15 giugno 2025", "18 giugno 2025"),
    ("یکشنبه ۲۵ خرداد ۱۴۰۴", "چهارشنبه ۲۸ خرداد ۱۴۰۴"),
    ("۱۴۰۴/۰۳/۲۵", "۱۴۰۴/۰۳/۲۸"),
    ("Today is Sunday", "Today is Wednesday"),
    ("Posted 5 minutes ago", "Posted 3 days ago"),
    ("۵ دقیقه پیش", "۳ روز پیش"),
    ("at 1749982800", "at 1750265100"),
    ("You are visitor number 1,041", "You are visitor number 1,187"),
    ("1 view", "12 views"),
    ("This page has been viewed 41 times", "This page has been viewed 97 times"),
    ("تعداد بازدید: ۱۲۰", "تعداد بازدید: ۱۳۵"),
    ("Просмотров: 7", "Просмотров: 19"),
    ("Generated in 0.023 seconds", "Generated in 0.4 seconds"),
    ("Posted 15 June 2025, 3 views", "Posted 15 June 2025, 8 views"),
    ("<span id=hitCounter>17</span>", "<span id=hitCounter>18</span>"),
    ("<div class=docInfo>a.txt by Ana</div>", "<div class=docInfo>a.txt (external edit)</div>"),
    ("9f86d081884c7d65", "2c26b46b68ffc68f"),
    ("Request ID: 83741", "Request ID: 11290"),
    ("123e4567-e89b-12d3-a456-426614174000", "00112233-4455-6677-8899-aabbccddeeff"),
    ("<div class='top-ad'>Buy shoes for $5</div>", "<div class='top-ad'>Fly to Rome</div>"),
    ("Sponsored: Buy shoes", "Sponsored: Fly to Rome"),
    ("<b>تبلیغات</b><br>کفش ارزان", "<b>تبلیغات</b><br>تور استانبول"),
    ("<a href='//shoes.com/'>Buy shoes today</a>", "<a href='http://air.com/'>Fly to Rome</a>"),
    ("<div class=sidebar>Latest: gulls</div>", "<div class=sidebar>Latest: seals</div>"),
]
EDITS = [
    ("The lamp is red.", "The lamp is green."),
    ("Price: $19.99", "Price: $24.99"),
    ("1.5 kg", "15 kg"),
    ("قیمت: ۱۲۰٬۰۰۰ تومان", "قیمت: ۱۳۵٬۰۰۰ تومان"),
    ("Version 1", "Version 2"),
    ("Visitors: $5", "Visitors: $6"),
    ("Buy online 20 dollars", "Buy online 25 dollars"),
    ("Doors open at 9:00", "Doors open at 10:00"),
    ("The meeting is on 3 July 2025", "The meeting is on 10 July 2025"),
    ("The meeting is on 15 June 2025", "The meeting is on 30 June 2025"),
    ("Call 02188776655", "Call 02188776600"),
    ("<span class='promo-price'>5</span>", "<span class='promo-price'>6</span>"),
    ("<div class=menu>Soup 4</div>", "<div class=menu>Soup 5</div>"),
    ("<li><a href=/a>Storm closes port</a>", "<li><a href=/b>Ferry runs again</a>"),
    ("", "<a href='//gulls.org/'>A new source</a>"),
    ("See <a href='//gulls.org/'>the old survey</a>", "See <a href='//gulls.org/'>the new survey</a>"),
    (f"{STORY[:-1]} for 300 visitors", f"{STORY[:-1]} for 400 visitors"),
    ("<table><tr><td>Tea<td>2<tr><td>Pie<td>3</table>", "<table><tr><td>Tea<td>3<tr><td>Pie<td>2</table>"),
]


@pytest.mark.parametrize(("before", "after"), NOISE)
def test_clocks_counters_tokens_and_adverts_are_no_change(before, after):
    assert not changed(f"<div>{before}</div>", f"<div>{after}</div>")


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_an_edit_is_a_change_even_beside_a_clock(before, after):
    assert changed(before, after)
    assert changed(f"<div>{before} | 10:20:07 | 4 views</div>", f"<div>{after} | 16:45:00 | 9 views</div>")


def test_all_the_noise_at_once_is_no_change():
    assert not changed(*("".join(f"<div>{pair[side]}</div>" for pair in NOISE) for side in (0, 1)))


def test_the_same_text_in_other_blocks_is_no_change():
    assert not compare(article(), article(STORY.replace(". ", ".</p><p>"))).changed


def test_a_wrapper_named_like_furniture_is_still_read():
    page = "<div class='has-sidebar'><p>{}</p></div>"
    assert compare(page.format(STORY * 2), page.format(STORY + STORY.replace("great", "old"))).changed


def test_classified_adverts_are_content():
    listing = "".join(
        f"<div class=ad>Bicycle number {n} for sale, in good order, hardly used</div>" for n in range(9)
    )
    assert compare(listing, listing.replace("Bicycle", "Tandem", 1)).changed


def test_a_page_of_few_words_changes_with_its_picture():
    page = "<h1>Picture of the day</h1><img src='{}'>"
    assert compare(page.format("gull.jpg"), page.format("seal.jpg")).changed
    assert not compare(page.format("gull.jpg?t=1"), page.format("gull.jpg?t=2")).changed
    advert = "<h1>Contact</h1><a href='//shoes.com/'><img src='/promotions/{}.gif'></a>"
    assert not compare(advert.format(1), advert.format(2)).changed


def test_any_text_equals_itself_and_differs_from_itself_with_a_word_more():
    pieces = [piece for pair in NOISE + EDITS for text in pair for piece in text.split()]
    for seed in range(200):
        chance = random.Random(seed)
        text = " ".join(chance.choices(pieces, k=chance.randrange(30)))
        before = Copy(text_lines(text), FIRST)
        assert not difference(before, Copy(text_lines(text + " !"), FIRST)).changed, text
        assert difference(before, Copy(text_lines(text + " walrus"), FIRST)).changed, text


def test_a_new_entry_in_an_unnamed_sidebar_is_no_change_but_an_edit_of_the_post_is():
    def blog(post, newest):
        entries = "".join(
            f"<li><a href=/{n}>Notes from walk number {n}</a>" for n in range(newest - 9, newest)
        )
        return f"<table><tr><td><ul>{entries}</ul><td><div><h2>The lighthouse</h2><p>{post}<p>{OTHER_STORY}</div></table>"

    assert not compare(blog(STORY, 10), blog(STORY, 12)).changed
    assert compare(blog(STORY, 10), blog(STORY.replace("great", "old"), 12)).changed


def test_a_page_of_many_tokens_has_not_changed_when_they_all_have():
    def with_tokens(seed):
        chance = random.Random(seed)
        return "".join(f"<p>Request ID: {chance.getrandbits(60):x}1a</p>" for _ in range(300))

    assert not changed(with_tokens(1), with_tokens(2))
