from saba.web.main_text import main_text


def test_menus_go_and_paragraphs_stay_as_written():
    html = "<nav><a href=/>Home</a></nav><main><h1>نیمه‌شب</h1><p>براي <b>ش</b>ما ۴۰۴</p></main><footer>Legal"
    assert main_text(html) == "نیمه‌شب\n\nبراي شما ۴۰۴"


def test_a_wrapper_with_a_misleading_class_does_not_hide_the_page():
    assert (
        main_text("<div class='sidebar'><nav>Home</nav><p>The whole story.</p></div>") == "The whole story."
    )


def test_no_text():
    assert main_text("") == main_text("<script>x = 1</script>") == ""
