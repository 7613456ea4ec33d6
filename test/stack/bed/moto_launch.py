"""moto_server, with its Step Functions interpreter (of moto 5.1.22) corrected where it differs from AWS."""

import copy
import datetime
import functools
import threading

import boto3
import moto
from moto.core.exceptions import AWSError
from moto.core.responses import EmptyResult
from moto.events.models import Rule
from moto.server import main
from moto.stepfunctions.models import StateMachine
from moto.stepfunctions.parser import api
from moto.stepfunctions.parser.asl.component.common.error_name.failure_event import FailureEvent, FailureEventException
from moto.stepfunctions.parser.asl.component.common.error_name.states_error_name import StatesErrorName
from moto.stepfunctions.parser.asl.component.common.error_name.states_error_name_type import StatesErrorNameType
from moto.stepfunctions.parser.asl.component.state.exec.state_map.iteration.itemprocessor.distributed_item_processor_worker import (
    DistributedItemProcessorWorker,
)
from moto.stepfunctions.parser.asl.component.state.exec.state_task.service.state_task_service_callback import (
    StateTaskServiceCallback,
)
from moto.stepfunctions.parser.asl.eval.callback.callback import CallbackConsumerTimeout, CallbackEndpoint
from moto.stepfunctions.parser.asl.eval.program_state import ProgramError
from moto.stepfunctions.parser.asl.parse.asl_parser import AmazonStateLanguageParser
from moto.stepfunctions.parser.backend.execution import BaseExecutionWorkerCommunication, Execution
from moto.stepfunctions.responses import StepFunctionResponse

assert moto.__version__ == "5.1.22", "These corrections were made for moto 5.1.22."


def around(owner, name):
    """Replaces a method with the decorated function, which gets the original as its first argument."""
    original = getattr(owner, name)

    def install(replacement):
        setattr(owner, name, lambda *args, **kwargs: replacement(original, *args, **kwargs))

    return install


# StartExecution deep-copies the machine, its backend and every earlier execution: the second one dies on an RLock.
StateMachine.__deepcopy__ = lambda self, memo: copy.copy(self)


# A Retry reuses the first attempt's token and its stored outcome. Give each attempt its own, and close it after.
@around(StateTaskServiceCallback, "_evaluate_with_timeout")
def attempt_with_own_token(attempt, self, env):
    if not self._is_integration_pattern():
        return attempt(self, env)
    endpoint = env.callback_pool_manager.add(env.states.context_object.update_task_token())
    try:
        return attempt(self, env)
    finally:
        endpoint.report(CallbackConsumerTimeout())


# A heartbeat is refused (InvalidToken) when the state has no HeartbeatSeconds or it arrives very early.
@around(CallbackEndpoint, "notify_heartbeat")
def accept_heartbeat(notify, self):
    return notify(self) or True


# An answer that arrives very early is overlooked, and the task times out.
@around(CallbackEndpoint, "setup_heartbeat_endpoint")
def notice_early_answer(set_up, self, heartbeat_seconds):
    endpoint = set_up(self, heartbeat_seconds)
    if self.get_outcome() is not None:
        endpoint.notify()
    return endpoint


# SendTaskFailure drops `cause`.
@around(StepFunctionResponse, "send_task_failure")
def send_task_failure(_, self):
    token, error, cause = map(self._get_param, ("taskToken", "error", "cause"))
    self.stepfunction_backend.send_task_failure(token, error=error, cause=cause)
    return EmptyResult()


# TaskTimedOut and TaskDoesNotExist cannot be constructed, so a stale token is an HTML 500.
for stale in (api.TaskTimedOut, api.TaskDoesNotExist):
    stale.__init__ = lambda self: AWSError.__init__(self, type(self).__name__, type(self).__name__, 400)


# A Distributed Map succeeds however many of its children fail.
@around(DistributedItemProcessorWorker, "_eval_job")
def fail_map_with_child(run_child, self, env, job):
    run_child(self, env, job)
    if isinstance(env.program_state(), ProgramError):
        name = StatesErrorName(typ=StatesErrorNameType.StatesExceedToleratedFailureThreshold)
        details = {"error": name.error_name, "cause": "The specified tolerated failure threshold was exceeded"}
        job.job_output = FailureEventException(
            FailureEvent(env, name, api.HistoryEventType.MapRunFailed, {"executionFailedEventDetails": details})
        )


# A stopped execution counts as running, and takes its tokens, until its tasks have ended by themselves.
@around(Execution, "stop")
def abort_at_once(stop, self, **reason):
    stop(self, **reason)
    if self.exec_status == api.ExecutionStatus.RUNNING:
        self.stop_date = datetime.datetime.now(tz=datetime.timezone.utc)
        self.exec_status = api.ExecutionStatus.ABORTED


@around(BaseExecutionWorkerCommunication, "terminated")
def stay_aborted(terminated, self):
    if self.execution.exec_status != api.ExecutionStatus.ABORTED:
        terminated(self)


# Every execution parses the definition again, and has no environment for other requests to look at meanwhile.
AmazonStateLanguageParser.parse = staticmethod(functools.cache(AmazonStateLanguageParser.parse))

# Every task makes a client, on a session that is not thread-safe.
clients, clients_lock = {}, threading.Lock()


@around(boto3, "client")
def shared_client(make, *args, **options):
    key = (args, options.get("service_name"), options.get("region_name"), options.get("endpoint_url"))
    with clients_lock:
        if key not in clients:
            clients[key] = make(*args, **options)
        return clients[key]


# A rule that only has a schedule matches no event.
@around(Rule, "send_to_targets")
def send_only_by_pattern(send, self, *args, **options):
    if not self.scheduled_expression:
        send(self, *args, **options)


main()
