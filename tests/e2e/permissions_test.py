"""Tests the authorization of every method for every role."""

import itertools
import time
import unittest

import grpc
from terrane.v1 import chunk_messages_pb2 as messages

import http_harness
from access_harness import (
    METHODS,
    SOURCE,
    backup_world,
    create_token,
    create_world,
    decode_claims,
    encode_base64url,
    get_call_status,
    get_chunk_status,
    revoke_tokens,
    sign_token,
)
from harness import (
    ADMIN_TOKEN,
    ServerTestCase,
    create_chunk_stub,
    describe_world,
    open_channel,
    start_server,
)

ROLES = ["anonymous", "reader", "editor", "owner", "admin"]
AREA = {"x": 0, "y": 0, "width": 8, "height": 8}


class EveryCallTest(ServerTestCase):
    names = (f"world{n}" for n in itertools.count())
    get_call_status = staticmethod(get_call_status)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.other_world_token = create_world(cls.server, "other").owner_token
        cls.file = backup_world(cls.server, "other")
        cls.layer = describe_world(cls.stub, **SOURCE).layers[0].name

    def list_calls(self, name, **ref):
        """Returns, per method, its minimum role and a valid request for world `name`."""
        world = {"world": ref or {"name": name}}
        calls = {
            "DescribeWorld": ("reader", world),
            "GetChunk": ("reader", world),
            "GetChunks": ("reader", world | {"width": 2, "height": 2}),
            "Watch": ("reader", {"start": world, "look": {"id": 1, "views": [{}]}}),
            "Locate": ("reader", world | {"kind": "spawn"}),
            "RenderMap": ("reader", world | {"area": AREA}),
            "Edit": ("editor", world | {"tiles": [{"layer": self.layer, "tile": 1}]}),
            "ListRecipes": ("anonymous", {"name": "caves"}),
            "CreateWorld": ("admin", {"name": name + "-new", "source": SOURCE}),
            "ListWorlds": ("admin", {}),
            "UpdateWorld": ("admin", {"name": name, "reveal_seed": True}),
            "BackupWorld": ("admin", {"name": name}),
            "RestoreWorld": ("admin", {"name": name + "-copy", "data": self.file}),
            "CreateToken": ("owner", {"name": name}),
            "RevokeTokens": ("owner", {"name": name, "token_ids": ["f" * 26]}),
            "DeleteWorld": ("owner", {"name": name}),
        }
        self.assertCountEqual(calls, METHODS, "each call of the API needs a line here")
        return calls.items()

    def create_test_world(self):
        name = next(self.names)
        return name, create_world(self.server, name).owner_token

    def test_each_role_may_make_its_calls_and_no_others(self):
        for role in ROLES:
            name, owner = self.create_test_world()
            tokens = {"anonymous": None, "owner": owner, "admin": ADMIN_TOKEN}
            token = (
                tokens[role]
                if role in tokens
                else create_token(self.server, name, role.upper()).token
            )
            rejection = "PERMISSION_DENIED" if token else "UNAUTHENTICATED"
            for call, (min_role, request) in self.list_calls(name):
                with self.subTest(role=role, call=call):
                    code, message = self.get_call_status(self.server, token, call, **request)
                    allowed = ROLES.index(role) >= ROLES.index(min_role)
                    self.assertEqual(code, "OK" if allowed else rejection, message)

    def test_invalid_token_is_rejected_even_where_none_is_required(self):
        name, owner = self.create_test_world()
        claims = decode_claims(owner)
        self.assertEqual(get_chunk_status(self.server, sign_token(claims), name=name), "OK")
        header, payload, signature = owner.split(".")
        reader = create_token(self.server, name).token.split(".")
        revoked = create_token(self.server, name, "OWNER")
        revoke_tokens(self.server, name, token_ids=[revoked.token_id])
        invalid_tokens = {
            "expired": sign_token(claims | {"exp": int(time.time()) - 1}),
            "revoked": revoked.token,
            "another server's": sign_token(claims, "another " + ADMIN_TOKEN),
            "promoted": f"{reader[0]}.{payload}.{reader[2]}",
            "alg none": f"{encode_base64url({'alg': 'none'})}.{payload}.",
            "alg none, signed": f"{encode_base64url({'alg': 'none'})}.{payload}.{signature}",
            "alg unknown": f"{encode_base64url({'alg': 7})}.{payload}.{signature}",
            "unsigned": f"{header}.{payload}",
            "truncated": owner[:-1],
            "role admin": sign_token(claims | {"role": "admin"}),
            "no expiry": sign_token({key: claims[key] for key in claims if key != "exp"}),
            "truncated admin token": ADMIN_TOKEN[:-1],
            "dots": "..",
            "empty": "",
            "long": "x." * 3000,
        }
        for (kind, token), ref in itertools.product(invalid_tokens.items(), [{}, SOURCE]):
            for call, (min_role, request) in self.list_calls(name, **ref):
                # The role is checked before the world's revocation list.
                role_too_low = (kind, min_role) == ("revoked", "admin")
                rejection = "PERMISSION_DENIED" if role_too_low else "UNAUTHENTICATED"
                with self.subTest(token=kind, call=call):
                    code, message = self.get_call_status(self.server, token, call, **request)
                    self.assertEqual(code, rejection, message)

    def test_rejection_does_not_reveal_whether_the_world_exists(self):
        name, _ = self.create_test_world()
        for token, code in [
            (None, "UNAUTHENTICATED"),
            (self.other_world_token, "PERMISSION_DENIED"),
        ]:
            for (call, (min_role, existing)), (_, (_, missing)) in zip(
                self.list_calls(name), self.list_calls("no")
            ):
                with self.subTest(code=code, call=call):
                    status = self.get_call_status(self.server, token, call, **existing)
                    self.assertEqual(status[0], "OK" if min_role == "anonymous" else code)
                    self.assertEqual(
                        status, self.get_call_status(self.server, token, call, **missing)
                    )

    def test_require_token_applies_to_every_call_except_health(self):
        with start_server("--require-token") as server:
            create_world(server, "home")
            for call, (_, request) in self.list_calls("home", **SOURCE):
                self.assertEqual(
                    self.get_call_status(server, None, call, **request)[0], "UNAUTHENTICATED", call
                )
            self.assertEqual(
                get_chunk_status(server, create_token(server, "home").token, **SOURCE), "OK"
            )
            for token in (None, "stale"):
                check = open_channel(server, token).unary_unary("/grpc.health.v1.Health/Check")
                self.assertEqual(check(b""), b"\x08\x01")

    def test_bearer_scheme_is_case_insensitive(self):
        request = messages.GetChunkRequest(world={"name": "other"})
        self.stub.GetChunk(
            request, metadata=[("authorization", "bearer " + self.other_world_token)]
        )
        with self.assertRaisesRegex(grpc.RpcError, "Bearer TOKEN"):
            self.stub.GetChunk(request, metadata=[("authorization", self.other_world_token)])

    def test_players_learn_the_seed_only_if_the_world_reveals_it(self):
        name, owner = self.create_test_world()
        editor = create_token(self.server, name, "EDITOR").token
        full_description = describe_world(create_chunk_stub(self.server, owner), name=name)
        self.assertEqual(full_description.seed, SOURCE["seed"])
        stage = {"world": {"name": name}, "area": AREA, "stage": full_description.stages[0]}

        hidden = describe_world(create_chunk_stub(self.server, editor), name=name)
        self.assertFalse(hidden.seed or hidden.code or hidden.settings or hidden.stages)
        self.assertEqual(
            (hidden.layers, hidden.spawn), (full_description.layers, full_description.spawn)
        )
        self.assertEqual(
            self.get_call_status(self.server, editor, "RenderMap", **stage)[0], "PERMISSION_DENIED"
        )

        self.get_call_status(self.server, ADMIN_TOKEN, "UpdateWorld", name=name, reveal_seed=True)
        self.assertTrue(full_description.seed_is_hidden)
        full_description.seed_is_hidden = False
        self.assertEqual(
            describe_world(create_chunk_stub(self.server, editor), name=name), full_description
        )
        self.assertEqual(self.get_call_status(self.server, editor, "RenderMap", **stage)[0], "OK")

    def test_recipe_text_requires_the_admin_and_large_plans_require_a_token(self):
        with open("examples/sky_islands.toml") as file:
            custom = {"recipe_text": file.read(), "seed": "1"}
        self.assertEqual(get_chunk_status(self.server, ADMIN_TOKEN, **custom), "OK")
        self.assertEqual(
            get_chunk_status(self.server, self.other_world_token, **custom), "PERMISSION_DENIED"
        )
        text = {"recipe_text": custom["recipe_text"]}
        self.assertEqual(get_call_status(self.server, ADMIN_TOKEN, "ListRecipes", **text)[0], "OK")
        for token in [None, self.other_world_token]:
            rejection = get_call_status(self.server, token, "ListRecipes", **text)
            self.assertEqual(rejection[0], "PERMISSION_DENIED")
        island = {"recipe": "island", "seed": "1"}
        for flags, expected in [([], "OK"), (["--allow-create"], "PERMISSION_DENIED")]:
            with start_server("--max-plan-side=16", *flags) as server:
                owner = create_world(server, "isle", source=island).owner_token
                self.assertEqual(get_chunk_status(server, None, **island), "PERMISSION_DENIED")
                self.assertEqual(get_chunk_status(server, owner, **island), expected)
                self.assertEqual(get_chunk_status(server, owner, name="isle"), "OK")


class EveryHttpCallTest(EveryCallTest):
    get_call_status = staticmethod(http_harness.get_call_status)

    def list_calls(self, name, **ref):
        return [call for call in super().list_calls(name, **ref) if call[0] != "RestoreWorld"]


if __name__ == "__main__":
    unittest.main()
