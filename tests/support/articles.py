"""Pages that are plainly alive and unlike each other, each holding a given sentence."""

import random

from support.collections import capture

_WORDS = {
    "en": "the river valley farmers grow wheat and barley near old stone bridges while children walk to "
    "school through green meadows where horses graze under tall oak trees every morning in spring",
    "fa": "کشاورزان در دره رودخانه گندم و جو را با دست می‌کارند که از کنار پل سنگی به سوی دشت سبز است و "
    "کودکان هر روز صبح زیر درختان بلند با اسب تا مدرسه روستا می‌روند",
    "ru": "в долине реки крестьяне выращивают пшеницу и ячмень возле старого каменного моста а дети идут в "
    "школу через зелёный луг где пасутся лошади под высокими дубами каждое утро весной",
    "zh": "河谷里的农民 在古老的石桥旁 种植小麦和大麦 孩子们每天早晨 穿过绿色的草地 去上学 马在高大的橡树下 吃草",
}


def prose(seed, language="en", words=150):
    choose = random.Random(str(seed))
    return " ".join(choose.choices(_WORDS[language].split(), k=words)) + "."


def article(url, sentence="", language="en", title="Notes from the valley", heading="", head="", **fields):
    html = (
        f"<html><head><title>{title}</title>{head}</head><body><nav><a href='/'>Menuword</a></nav><main>"
        f"<h2>{heading}</h2><p>{prose(url, language)}</p><p>{sentence}</p>"
        f"<p>{prose(url + '+', language)}</p></main><footer>Footerword</footer></body></html>"
    )
    return capture(url, html, **fields)
