"""Whether a message stands where the content should be, and how much of its own a page has besides.

The pages were written for these tests. The model has learnt some of their messages, but none of the pages.
"""

import pytest

from saba.verdict.page.model import load_model
from saba.web.html.parse import parse_page

MODEL = load_model()
MONTHS = (
    "فروردین",
    "اردیبهشت",
    "خرداد",
    "تیر",
    "مرداد",
    "شهریور",
    "مهر",
    "آبان",
    "آذر",
    "دی",
    "بهمن",
    "اسفند",
)
POST = (
    "صبح زود از خانه بیرون زدیم تا پیش از گرم شدن هوا به روستا برسیم. جاده خلوت بود و مه هنوز روی شالیزارها "
    "نشسته بود.",
    "مادربزرگ مثل همیشه سماور را روشن کرده بود و نان تازه روی سفره داشت. تا ظهر از خاطره‌های جوانی‌اش گفت و ما "
    "گوش دادیم.",
    "عصر با بچه‌ها کنار رودخانه قدم زدیم و چند عکس گرفتیم که بعدتر همین‌جا می‌گذارم. شب هم زیر کرسی خوابمان برد.",
)
STORY = (
    "We left before sunrise so as to reach the village ahead of the heat, and the road was ours for two hours.",
    "My grandmother had the kettle on, as she always does, and told us about her school days until well past noon.",
    "In the evening we walked along the river with the children and took some pictures, which I will post later.",
)


def paragraphs(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def post(headline, *texts):
    return (
        f'<div class="post"><h2 class="title">{headline}</h2><div class="postbody">{paragraphs(*texts)}</div>'
        '<div class="info">نوشته شده در ۱۲ مهر ۱۳۹۶ | <a href="/comments">نظرات</a></div></div>'
    )


def blog(name, content, subject="", widget=""):
    archive = "".join(f'<li><a href="/archive/{n}">{month} ۱۳۹۵</a></li>' for n, month in enumerate(MONTHS))
    return f"""<title>{name}{subject and " - "}{subject}</title><div id="header"><h1><a href="/">{name}</a></h1></div>
        <div id="page"><div id="content">{content}</div><div id="sidebar">
        <div class="box"><h3>درباره وبلاگ</h3><p>اینجا از روزهایم و کتاب‌هایی که می‌خوانم می‌نویسم.</p></div>
        <div class="box"><h3>آرشیو</h3><ul>{archive}</ul></div>{widget}
        <div class="box"><h3>آمار وبلاگ</h3><ul><li>کل بازدید : ۱۲۰۴</li><li>بازدید امروز : ۳</li></ul></div>
        </div></div><div id="footer">طراح قالب : پوسته</div><script src="/stats.js"></script>"""


def site(headline, content, aside=""):
    menu = "".join(
        f'<li><a href="/{each}">{each}</a></li>' for each in ("Home", "About", "Archive", "Contact")
    )
    return (
        f"<title>{headline} | Field Notes</title><header><a href=/>Field Notes</a><ul>{menu}</ul></header>"
        f"<main><article><h1>{headline}</h1>{content}</article></main><div class=side>{aside}</div>"
        "<footer>© Field Notes</footer>"
    )


def verdict(html):
    return MODEL.judge(parse_page(html)).verdict


@pytest.mark.parametrize("length", [1, 3])
@pytest.mark.parametrize(
    "name",
    [
        "وبلاگ من",
        "دانلود آهنگ با لینک مستقیم",
        "این وبلاگ عنوان ندارد",
        "کسی اینجا نیست",
        "گمشده",
        "Lost and gone",
    ],
)
def test_a_blog_whose_name_sounds_like_a_message_is_ok(name, length):
    content = post("سفر به روستا", *POST[:length])
    assert [verdict(blog(name, content)), verdict(blog(name, content, "سفر به روستا"))] == ["ok", "ok"]


@pytest.mark.parametrize(
    "line",
    [
        "بد نیست",
        "وجود ندارد",
        "چنین جایی دیگر وجود ندارد.",
        "هر چه گشتیم چیزی پیدا نشد.",
        "به زودی برمی‌گردیم",
    ],
)
def test_everyday_negation_in_a_post_is_ok(line):
    assert verdict(blog("روزنوشت", post("سفر به روستا", POST[0], line, *POST[1:]), "سفر به روستا")) == "ok"


FAREWELL = (
    "After nine years I have decided to stop writing here. This blog will no longer be updated.",
    "Some of the older posts have been removed, but the rest will stay for as long as anyone finds them useful.",
    "Thank you to everyone who read, argued and sent me recipes. It has been a pleasure.",
)
PERSIAN_FAREWELL = (
    "بعد از هشت سال وقت رفتن رسیده است. این وبلاگ دیگر به‌روز نمی‌شود و بخشی از مطالب آن حذف شده است.",
    "از همه دوستانی که در این سال‌ها نوشته‌هایم را خواندند و برایم پیام گذاشتند ممنونم. دلم برایتان تنگ می‌شود.",
)
QUOTED = "404 Not Found. The requested URL was not found on this server."
DOMAINS = "".join(
    f'<div class="product"><h3>{name}.example</h3><p>This domain is for sale.</p><p>${price}</p>'
    f'<a href="/cart/{name}">Buy this domain</a></div>'
    for name, price in (
        ("saffron", 900),
        ("caspian", 1200),
        ("teahouse", 450),
        ("kilim", 700),
        ("qanat", 300),
    )
)
SHOP = (
    "We have traded in short, memorable names since 2009, and look after the transfer from start to finish.",
    "Every purchase goes through an escrow service, and our team in Leeds answers the telephone on weekdays.",
)
LIVING = {
    "farewell": site("Goodbye", paragraphs(*FAREWELL)),
    "bare farewell": f"<title>So long</title><h1>So long</h1>{paragraphs(*FAREWELL)}",
    "Persian farewell": blog("روزنوشت", post("خداحافظ", *PERSIAN_FAREWELL), "خداحافظ"),
    "quoted": site(
        "A broken link", f"{paragraphs(STORY[0])}<blockquote>{QUOTED}</blockquote>{paragraphs(STORY[1])}"
    ),
    "quoted in a sentence": site(
        "A broken link", paragraphs(STORY[0], 'All I got was "Page not found".', STORY[1])
    ),
    "quoted in Persian": blog(
        "روزنوشت", post("سفر", POST[0], "سایت نوشت «صفحه مورد نظر یافت نشد».", POST[1]), "سفر"
    ),
    "in a comment": site(
        "A day out", f'{paragraphs(*STORY[:2])}<div id="comments"><div><b>Sam</b><p>{QUOTED}</p></div></div>'
    ),
    "in a Persian comment": blog(
        "روزنوشت",
        post("سفر", *POST[:2]) + '<div class="comment"><b>سارا</b><p>صفحه مورد نظر یافت نشد</p></div>',
        "سفر",
    ),
    "map": site("Visit us", paragraphs(*STORY[:2]) + "<div><h2>Map Unavailable</h2></div>"),
    "map by a short text": site("Harvest fair", paragraphs(STORY[0]), "<h3>Map Unavailable</h3>"),
    "empty widget": blog(
        "روزنوشت",
        post("سفر", *POST[:2]),
        "سفر",
        '<div class="box"><h3>پیوندها</h3><p>موردی یافت نشد</p></div>',
    ),
    "shop for domains": site("Premium domains for sale", paragraphs(*SHOP) + DOMAINS),
}


@pytest.mark.parametrize("name", LIVING)
def test_a_message_beside_the_pages_own_text_leaves_it_alive(name):
    assert verdict(LIVING[name]) == "ok"


@pytest.mark.parametrize("subject", ["", "مطالب مهر ۱۳۹۵"])
@pytest.mark.parametrize(
    "content",
    [
        "مطلبی جهت نمایش یافت نشد",
        "خبری با این شناسه پیدا نشد از بایگانی ماهانه و موضوعات دیدن کنید",
        "<p>پستی با این مشخصات پیدا نکردیم.</p>",
        '<div class="post"><h2>نوشته درخواستی شما حذف شده است</h2></div>',
        "<center>متأسفانه چنین مطلبی در وبلاگ وجود ندارد<br>به صفحه نخست برگردید</center>",
        "<p>Sorry, there is no post at this address.</p>",
    ],
)
def test_a_message_in_place_of_the_post_is_a_soft_404(content, subject):
    judgement = MODEL.judge(parse_page(blog("روزنوشت", content, subject)))
    assert judgement.verdict == "soft_404"
    assert f">{judgement.reason.quotation}<" in f">{content}<"


NOTICES = ["سایت در دست ساخت است", "این وبلاگ بسته شده است", "خطای سیستمی", "Down for maintenance"]


@pytest.mark.parametrize("notice", NOTICES)
@pytest.mark.parametrize(
    "byline",
    [
        "نوشته شده در ۱۲ مهر ۱۳۹۶",
        "نويسنده : مینا | کامنت (۲)",
        "Posted 9 June 2011",
        "2019-02-03, 4 comments",
    ],
)
def test_a_notice_in_a_signed_post_is_its_authors_words(notice, byline):
    content = f"<div><h2>سلام</h2><p>{notice}</p><div>{byline}</div></div>"
    assert verdict(blog("روزنوشت", content)) == "ok"


@pytest.mark.parametrize("notice", NOTICES)
@pytest.mark.parametrize("stamp", ["", "2020-10-24 03:36:21 UTC"])
def test_a_notice_that_nobody_signed_is_the_servers(notice, stamp):
    assert verdict(f"<title>{notice}</title><div><h1>{notice}</h1><p>{stamp}</p></div>") in (
        "placeholder",
        "error",
    )


def test_a_date_and_an_author_in_the_sidebar_sign_nothing():
    html = blog("روزنوشت", "<p>وبلاگ در دست ساخت است</p>").replace(
        "اینجا از", "نویسنده: مینا، ۱۲ مهر ۱۳۹۶. از"
    )
    assert verdict(html) == "placeholder"


@pytest.mark.parametrize(
    ("headline", "text"),
    [
        (
            "Domain name",
            "Speculators who register a name without building anything often announce that the domain is for sale, "
            "and earn a little from adverts meanwhile. The practice grew quickly after the year 2000.",
        ),
        (
            "Negative caching",
            "A resolver that has been told that the requested name does not exist remembers the answer for a while, "
            "which spares the servers above it. The zone's owner chooses for how long.",
        ),
        (
            "چرخه عمر دامنه",
            "اگر صاحب نشانی هزینه سالانه را نپردازد و دامنه منقضی شده باشد، ثبت‌کننده یک ماه به او فرصت می‌دهد تا آن را "
            "پس بگیرد. پس از آن هر کسی می‌تواند همان نام را برای خود ثبت کند.",
        ),
    ],
)
def test_a_short_article_about_domains_or_errors_is_ok(headline, text):
    assert verdict(site(headline, paragraphs(text))) == "ok"


def test_a_message_that_is_mostly_links_is_read():
    links = (
        "<a href=/s>search the whole site for its title</a> or <a href=/n>go to the list of new articles</a>"
    )
    assert verdict(site("Tides", f"<p>This page does not exist. You can {links}.</p>")) == "soft_404"


MENU = '<div class="top"><a href=/>Acme</a> <a href=/shop>Shop</a> <a href=/help>Help</a> <a href=/in>Account</a></div>'
SCRIPT = '<script src="/bundle.js"></script>'


@pytest.mark.parametrize(
    "body",
    [
        f'{MENU}<div id="content"></div><div class="footer">© 2026 Acme. All rights reserved.</div>',
        f"{MENU}<main></main><footer><p>Acme Ltd, 4 Mill Lane, Leeds</p></footer>",
        f'{MENU}<div id="product-view" class="spinner"></div><div class="footer"><a href=/terms>Terms</a></div>',
        "<nav><a href=/>Acme</a> <a href=/shop>Shop</a></nav><footer>© 2026 Acme</footer>",
        f'<header><img src=logo.png><h1>Acme</h1>{MENU}</header><div id="app"></div><footer>© Acme</footer>',
    ],
)
def test_a_page_with_nothing_of_its_own_that_scripts_fill_is_unknown(body):
    assert verdict(f"<title>Acme</title>{body}{SCRIPT}") == "script_shell"


@pytest.mark.parametrize(
    "body",
    [
        f'{MENU}<main><h1>A day out</h1>{paragraphs(STORY[0])}</main><div id="app"></div>',
        f"{MENU}<main><img src=harbour.jpg></main><footer>© Acme</footer>",
        f"<noscript><div id=main-outlet><h1>A day out</h1>{paragraphs(*STORY * 3)}</div></noscript><div id=app></div>"
        "<form id=hidden-login-form><input name=user><input type=password></form>",
    ],
    ids=["text", "picture", "forum in noscript"],
)
def test_a_page_with_scripts_and_something_of_its_own_is_ok(body):
    assert verdict(f"<title>A day out</title>{body}{SCRIPT}") == "ok"
