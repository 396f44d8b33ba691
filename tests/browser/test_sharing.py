from urllib.parse import urlsplit

from tests.browser.driver import Dashboard


def test_from_the_link_to_a_downloaded_report(browser, shared_server, awkward_frame, awkward_names, tmp_path):
    link = urlsplit(shared_server)
    token, asked = link.fragment.removeprefix("token="), []
    visitor, stranger = (Dashboard(browser, f"http://{link.netloc}") for _ in range(2))
    visitor.page.on("request", lambda request: asked.append(request.url + str(request.headers)))
    visitor.page.goto(shared_server, wait_until="commit")
    visitor.page.wait_for_url(f"{visitor.url}/")
    visitor.settle()
    assert not [request for request in asked if token in request.replace(link.fragment, "", 1)]
    assert "swjm-" not in visitor.page.evaluate("document.cookie")

    awkward_frame.to_csv(tmp_path / "stays.csv", index=False)
    visitor.upload(tmp_path / "stays.csv").fit().go("Variables")
    with visitor.page.expect_download(timeout=60_000) as download:
        visitor.page.get_by_role("button", name="Analysis report").click()
    download.value.save_as(tmp_path / "report.html")
    assert "/media/" in download.value.url
    assert stranger.page.request.get(download.value.url).status == 401

    stranger.page.goto(stranger.url)
    stranger.page.get_by_label("Access token").fill(token[::-1])
    stranger.page.get_by_role("button").click()
    stranger.page.get_by_text("That token is not right").wait_for()
    stranger.page.get_by_label("Access token").fill(token)
    stranger.page.get_by_role("button").click()
    stranger.page.wait_for_url(f"{stranger.url}/")
    assert "400 patients" not in stranger.settle().page.inner_text("body")

    stranger.page.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert all(name in stranger.page.inner_text("body") for name in awkward_names)
    for one in (visitor, stranger):
        one.assert_clean()
        one.page.context.close()
