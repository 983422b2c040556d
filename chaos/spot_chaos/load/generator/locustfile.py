"""Loading the user's own locustfile, and choosing its users."""

# mypy: allow-untyped-calls

import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

import locust
from locust import User
from locust.argument_parser import get_parser
from locust.dispatch import UsersDispatcher
from locust.env import Environment
from locust.runners import WorkerNode
from locust.util.load_locustfile import load_locustfile

from spot_chaos._util.errors import BadInput
from spot_chaos.load.messages import LoadPlan


def load(environment: Environment, plan: LoadPlan, *, remote: bool) -> None:
    """A remote worker has only the file's text, and finds what that imports in its own working directory."""
    assert plan.locustfile
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(plan.locustfile).name) if remote else Path(plan.locustfile)
        if remote:
            path.write_bytes(plan.locustfile_source)
        try:
            classes, _ = load_locustfile(str(path))
            environment.parsed_options = get_parser(default_config_files=[]).parse_args([])
        except (Exception, SystemExit) as error:
            raise BadInput(f"the locustfile {plan.locustfile} does not load: {describe(error, plan)}") from None
    runnable = [user for user in dict.fromkeys(classes.values()) if user.weight > 0 or user.fixed_count > 0]
    if not runnable:
        raise BadInput(f"the locustfile {plan.locustfile} has no User class to run")
    environment.host = f"{'https' if plan.target.tls else 'http'}://{plan.target.authority}"
    for user in runnable:
        if not user.tasks:
            raise BadInput(f"{user.__name__} in {plan.locustfile} has no tasks: mark a method with @task")
        user.host = environment.host
    environment.user_classes = runnable
    locust.events.init.fire(environment=environment, runner=environment.runner, web_ui=None)


def describe(error: BaseException, plan: LoadPlan) -> str:
    """Only errors that speak of code are quoted: the text of any other may hold a secret."""
    name = Path(plan.locustfile or "").name
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).name == name]
    text = f": {error}" if isinstance(error, SyntaxError | ImportError | NameError | FileNotFoundError) else ""
    return type(error).__name__ + "".join(f" at line {line} of {name}" for line in lines[-1:]) + text


def user_classes(environment: Environment, count: int) -> Iterator[type[User]]:
    """By weight and fixed count, as Locust deals them."""
    node = WorkerNode("all")
    dispatcher = UsersDispatcher([node], environment.user_classes)
    dispatcher.new_dispatch(count, spawn_rate=count)
    for name, number in next(dispatcher)[node.id].items():
        yield from [environment.user_classes_by_name[name]] * number
