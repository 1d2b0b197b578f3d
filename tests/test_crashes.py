import crashing


def test_sigkill_loses_no_acknowledged_entry(model, tmp_path):
    learnt, doing = crashing.run(tmp_path, kills=8)
    assert learnt > 8
    assert doing.total() == 8
