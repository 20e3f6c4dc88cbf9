import random

import pytest

from saba.web.html.parse import parse_page
from saba.web.text.language import detect_language
from saba.web.text.spelling import fold
from saba.web.text.words import tokenise, word_list

PERSIAN = "کتابخانه‌ی ملی ایران یکی از بزرگ‌ترین کتابخانه‌های کشور است که در تهران قرار دارد"
ARABIC = "تعد المكتبة الوطنية من أكبر المكتبات في البلاد وتقع في وسط العاصمة"
ENGLISH = "The national library is one of the largest in the country and lies in the middle of the capital. "


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (PERSIAN, "fa"),
        (PERSIAN.replace("ی", "ي").replace("ک", "ك"), "fa"),
        ("براي ورود كليك كنيد", "fa"),
        ("ﺍﯾﻦ ﮐﺘﺎﺏ ﺭﺍ ﺍﺯ ﺩﻭﺳﺘﻢ ﮔﺮﻓﺘﻢ ﻭ ﺩﺭ ﺧﺎﻧﻪ ﺧﻮﺍﻧﺪﻡ", "fa"),
        (f"{PERSIAN} apt-get install --no-install-recommends nginx {PERSIAN}", "fa"),
        (ENGLISH * 9 + PERSIAN + ENGLISH * 9, "en"),
        (ARABIC, "ar"),
        (ARABIC.replace("ي", "ی").replace("ك", "ک"), "ar"),
        ("قومی کتب خانہ ملک کے بڑے کتب خانوں میں سے ایک ہے", "ur"),
        ("ملي کتابتون په هېواد کې یو له لویو کتابتونونو څخه دی", "ps"),
        ("ستاسو پاڼه ونه موندل شوه", "ps"),
        ("کتێبخانەی نیشتمانی یەکێکە لە گەورەترین کتێبخانەکانی وڵات", "ckb"),
        ("Pirtûkxaneya neteweyî yek ji mezintirîn pirtûkxaneyên welêt e û li paytextê ye", "ku"),
        ("قومي لائبريري ملڪ جي وڏين لائبريرين مان هڪ آهي", "sd"),
        ("Национальная библиотека — одна из крупнейших в стране", "ru"),
        ("国家图书馆是全国最大的图书馆之一", "zh"),
        ("سلام", None),
        ("Welcome", None),
        ("۱۴۰۳/۱۱/۱۰ ۱۲:۳۰ ، ۴۰۴", None),
        ("", None),
    ],
)
def test_language(text, code):
    found = detect_language(text)
    assert (found and found.code) == code
    assert found is None or 0 < found.confidence <= 1


@pytest.mark.parametrize("text", ["", PERSIAN, ENGLISH, "a中文b 東京", "ﷺ ½ e\u0301 \udc80x"])
def test_the_index_has_the_same_words_as_the_fingerprints(text):
    assert word_list(text) == tokenise(text).as_list()


def test_letters_that_expand_give_the_words_of_the_folded_text():
    chance = random.Random(1)
    for _ in range(2000):
        text = "".join(chance.choices("ab ß™ﬁﷲ½ǄéİﻻÆ\u200cيك۴日㍿…ـ", k=chance.randint(0, 12)))
        assert tokenise(text).as_list() == tokenise(fold(text)).as_list()


CKB_POST = (
    "ئەمڕۆ لە گوندەکەمان باران دەبارێت و جووتیارەکان بۆ کێڵگەکانیان دەچن، چونکە ئەم وەرزە بۆ گەنم زۆر باشە. "
)
FA_POST = "امروز در روستای ما باران می‌بارد و کشاورزان به سوی زمین‌های خود می‌روند که برای گندم خوب است. "
AR_POST = "قال الحكيم في كتابه إن العلم نور والجهل ظلام ومن طلب العلا سهر الليالي على الكتب التي في المكتبة. "


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize(
    ("post", "code"),
    [
        ([CKB_POST * 3], "ckb"),
        ([AR_POST * 3, FA_POST, AR_POST * 2, FA_POST * 2, AR_POST], "fa"),
        ([AR_POST * 4], "ar"),
    ],
)
def test_a_page_in_a_persian_template_has_the_language_of_its_own_text(post, code, quick):
    links = "<li><a href=/a>نوشته‌های پیشین این وبلاگ را بخوانید</a>" * 40
    page = parse_page(
        f"<div class=post><p>{'<p>'.join(post)}</div><div class=sidebar><p>{FA_POST}<ul>{links}</ul></div>"
    )
    assert (page.plain_language if quick else page.own_language).code == code
