"""Helpers for tests of tokens and authorization."""

import base64
import hmac
import json
import queue

import grpc
from terrane.v1 import chunk_service_pb2, world_service_pb2
from terrane.v1 import saved_world_messages_pb2 as saved
from terrane.v1 import token_messages_pb2 as tokens

from harness import ADMIN_TOKEN, create_world_stub, open_channel

SOURCE = {"recipe": "caves", "seed": "the hidden seed"}
METHODS = {
    method.name: method
    for module in (chunk_service_pb2, world_service_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def create_world(server, name, token=ADMIN_TOKEN, source=SOURCE, **fields):
    request = saved.CreateWorldRequest(name=name, source=source, **fields)
    return create_world_stub(server, token).CreateWorld(request)


def create_token(server, name, role="READER", token=ADMIN_TOKEN, **fields):
    request = tokens.CreateTokenRequest(name=name, role=f"ROLE_{role}", **fields)
    return create_world_stub(server, token).CreateToken(request)


def revoke_tokens(server, name, token=ADMIN_TOKEN, **fields):
    request = tokens.RevokeTokensRequest(name=name, **fields)
    return create_world_stub(server, token).RevokeTokens(request)


def delete_world(server, name, token=ADMIN_TOKEN):
    create_world_stub(server, token).DeleteWorld(saved.DeleteWorldRequest(name=name))


def backup_world(server, name):
    fragments = create_world_stub(server).BackupWorld(saved.BackupWorldRequest(name=name))
    return b"".join(fragment.data for fragment in fragments)


def start_call(server, token, name, requests):
    """Starts any method as a bidirectional stream; all call types share that wire format."""
    method = METHODS[name]
    message = method.input_type._concrete_class
    call = open_channel(server, token).stream_stream(
        f"/{method.containing_service.full_name}/{name}",
        request_serializer=lambda fields: message(**fields).SerializeToString(),
    )
    return call(iter(requests), timeout=30)


def yield_then_block(test, *requests):
    """Yields `requests`, then blocks until `test` ends, so that the stream stays open."""
    yield from requests
    blocker = queue.SimpleQueue()
    test.addCleanup(blocker.put, None)
    blocker.get()


def get_call_status(server, token, method, **request):
    """Returns the call's (code, message), or ("OK", "") once its first response arrives."""
    call = start_call(server, token, method, [request])
    try:
        next(call)
        return "OK", ""
    except grpc.RpcError as error:
        return error.code().name, error.details()
    finally:
        call.cancel()


def get_chunk_status(server, token, **world):
    return get_call_status(server, token, "GetChunk", world=world)[0]


def read_final_status(call):
    """Reads `call` to its end, and returns its (code, message)."""
    try:
        for _ in call:
            pass
    except grpc.RpcError as error:
        return error.code().name, error.details()
    return "OK", ""


def encode_base64url(data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def decode_claims(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


def sign_token(claims, admin_token=ADMIN_TOKEN):
    """Signs a JWT as docs/access.md specifies, independently of the server's library."""
    key = hmac.digest(admin_token.encode(), b"terrane token key 1", "sha256")
    text = encode_base64url({"alg": "HS256", "typ": "JWT"}) + "." + encode_base64url(claims)
    return text + "." + encode_base64url(hmac.digest(key, text.encode(), "sha256"))
