def test_generic_flips_its_one_path(server, http):
    before = http.get("/latest/meta-data/spot/termination")
    server.notice()
    after = http.get("/latest/meta-data/spot/termination")
    assert (before.status_code, before.text) == (200, "termination=not")
    assert (after.status_code, after.text) == (200, "termination=yes")
    assert http.get("/latest/meta-data/spot/instance-action").status_code == 404
    assert http.put("/latest/meta-data/spot/termination").status_code == 405


def test_tencent_gives_its_deadline_in_utc_plus_8(server, http, notice_for):
    server.use("tencent")
    assert http.get("/latest/meta-data/spot/termination-time").status_code == 404
    notice_for("2018-08-18T04:05:33Z")
    assert http.get("/latest/meta-data/spot/termination-time").text == "2018-08-18 12:05:33"
    assert [read.noticed for read in server.reads] == [False, True]
