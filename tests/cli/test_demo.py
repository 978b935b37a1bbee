import os

from tests.support.terminal import READY, ctrl, open_terminal, walk_through_demo


async def test_the_demo_walks_through_the_loop_and_keeps_nothing(tmp_path, home):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    async with open_terminal(os.environ | {"TMPDIR": str(scratch)}, "demo", columns=80, rows=24) as screen:
        await walk_through_demo(screen)
    assert list(scratch.iterdir()) == []
    assert not os.path.exists(home.path)


async def test_the_demo_copes_with_a_file_too_small_for_themes_and_with_leaving_early(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (tmp_path / "one.csv").write_text("text\nThe export is slow\n")
    async with open_terminal(os.environ | {"TMPDIR": str(scratch)}, "demo", tmp_path / "one.csv") as screen:
        await screen.approve("0 themes in 1 item")
        await screen.sees("What should I look into next?", READY)
        screen.send(ctrl("c"))
        assert await screen.exit_code() == 0
        assert "That was the whole loop" not in screen.text
    assert list(scratch.iterdir()) == []


async def test_a_missing_file_gets_one_sentence(tmp_path):
    async with open_terminal(os.environ, "demo", "nowhere.csv", cwd=tmp_path) as screen:
        assert await screen.exit_code() == 1
        assert screen.text.startswith("Error: ")
        assert "nowhere.csv" in screen.text
