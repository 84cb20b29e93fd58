import pytest

import tide_lab as tl


@pytest.mark.parametrize(
    "block", [tl.page.headline, tl.page.say, tl.page.note, lambda x: tl.page.bullets([x])]
)
def test_a_command_is_set_as_code_and_other_text_stays_text(block):
    body = block("`<b>` broke; run `tide-lab judge <i>`.").body
    assert '`&lt;b&gt;` broke; run <code class="command">tide-lab judge &lt;i&gt;</code>.' in body
