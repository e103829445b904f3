"""The demo, as `./dev demo` runs it."""

import signal
from pathlib import Path

from harness import ROOT, Process, program


def test_the_demo_shows_alerts_a_grouped_message_and_an_escalation_and_cleans_up(tmp_path):
    demo = Process()
    demo.spawn([ROOT / "examples/demo/run", program()], env={"TMPDIR": str(tmp_path)})
    try:
        demo.wait_log(r"RAISED too_warm: freezer-2 averages -?\d+\.\d °C")
        for contact in ("COOK", "MANAGER"):
            demo.wait_log(rf"TO THE {contact}: .*\n.*freezer-[12].*\n.*freezer-[12]")
        pid = demo.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        assert len(children) == 3
        assert "/?token=" in demo.log
        assert list(tmp_path.iterdir())
        demo.stop(signal.SIGINT)
    finally:
        demo.kill()
        print(demo.log)

    assert "Traceback" not in demo.log
    assert not list(tmp_path.iterdir())
    assert not [child for child in children if Path("/proc", child).exists()]
