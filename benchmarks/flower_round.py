"""Flower's side of `benchmarks.round`. It runs in Flower's own environment, on loopback.

Everything travels over Flower's quickest transport, the gRPC stream of `start_server`. SecAgg+ is
Flower's own workflow and client mod, with their messages carried over that stream too: a SuperLink
would add its polling, and a new process for each message.
"""

import json
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.client import NumPyClient, start_client
from flwr.client.mod import secaggplus_mod
from flwr.clientapp import ClientApp
from flwr.common import GetPropertiesIns, ndarrays_to_parameters, parameters_to_ndarrays, serde
from flwr.compat.common import recorddict_compat
from flwr.proto.message_pb2 import Message as PackedMessage
from flwr.server import LegacyContext, Server, SimpleClientManager, start_server
from flwr.server.history import History
from flwr.server.strategy import FedAvg
from flwr.server.workflow import SecAggPlusWorkflow
from flwr.server.workflow.constant import MAIN_CONFIGS_RECORD, MAIN_PARAMS_RECORD, Key
from flwr.supercore.task_identity import TaskIdentity

from benchmarks.round_task import DEVICES, first_weights, time_rounds, update

EXAMPLES = 1000  # SecAgg+'s largest weight by default, so that none of its precision is wasted


class Device(NumPyClient):
    def __init__(self, number):
        self.number = number
        self.context = Context(1, number, {}, RecordDict(), {})
        self.masked = ClientApp(lambda context: self.to_client(), mods=[secaggplus_mod])

    def fit(self, parameters, config):
        changes = update(parameters, self.number)
        return [w + change for w, change in zip(parameters, changes, strict=True)], EXAMPLES, {}

    def get_properties(self, config):
        return {"message": pack(self.masked(unpack(config["message"]), self.context))}


class TimedServer(Server):
    def fit(self, num_rounds, timeout):
        self.client_manager().wait_for(DEVICES)
        self.nodes = dict(enumerate(self.client_manager().all().values(), 2))
        for node_id, proxy in self.nodes.items():
            proxy.node_id = node_id
        self.pool = ThreadPoolExecutor(DEVICES)
        seconds = {
            "plain": time_rounds(self.plain, first_weights()),
            "masked": time_rounds(self.masked(1.0, DEVICES // 2 + 1), first_weights(), rounds=4),
            "masked, 7 shares": time_rounds(self.masked(7, 4), first_weights(), rounds=4),
        }
        print(json.dumps(seconds), flush=True)
        return History(), 0.0

    def plain(self, weights):
        self.parameters = ndarrays_to_parameters(weights)
        return parameters_to_ndarrays(self.fit_round(1, None)[0])

    def masked(self, shares, threshold):
        workflow = SecAggPlusWorkflow(shares, threshold)

        def one_round(weights):
            state = RecordDict({MAIN_CONFIGS_RECORD: ConfigRecord({Key.CURRENT_ROUND: 1})})
            state[MAIN_PARAMS_RECORD] = recorddict_compat.parameters_to_arrayrecord(
                ndarrays_to_parameters(weights), keep_input=True
            )
            context = Context(1, 1, {}, state, {})
            workflow(self, LegacyContext(context, None, self.strategy, self.client_manager()))
            return state[MAIN_PARAMS_RECORD].to_numpy_ndarrays()

        return one_round

    def send_and_receive(self, messages, timeout=None):
        """All that the workflow needs of a Grid."""

        def exchange(message):
            question = GetPropertiesIns({"message": pack(message)})
            reply = self.nodes[message.metadata.dst_node_id].get_properties(question, None, None)
            return unpack(reply.properties["message"])

        return list(self.pool.map(exchange, messages))


def pack(message: Message) -> bytes:
    return serde.message_to_proto(message).SerializeToString()


def unpack(data: bytes) -> Message:
    return serde.message_from_proto(PackedMessage.FromString(data))


def main() -> None:
    logging.disable()
    TaskIdentity.run_id = TaskIdentity.node_id = TaskIdentity.task_id = 1
    address = f"127.0.0.1:{sys.argv[1]}"
    if sys.argv[2] == "server":
        strategy = FedAvg(min_fit_clients=DEVICES, min_available_clients=DEVICES)
        server = TimedServer(client_manager=SimpleClientManager(), strategy=strategy)
        start_server(server_address=address, server=server)
    else:
        device = Device(int(sys.argv[2])).to_client()
        start_client(server_address=address, client=device, insecure=True)


if __name__ == "__main__":
    main()
