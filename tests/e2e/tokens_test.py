"""Tests the token lifecycle, and its effect on open streams."""

import stat
import time
import unittest

import grpc

from access_harness import (
    SOURCE,
    backup_world,
    create_token,
    create_world,
    decode_claims,
    delete_world,
    get_call_status,
    get_chunk_status,
    read_final_status,
    revoke_tokens,
    start_call,
)
from harness import (
    ADMIN_TOKEN,
    TERRANE,
    ServerProcess,
    TestCase,
    get_store_flag,
    run_cli,
    start_server,
)

WORLD_DELETED = ("NOT_FOUND", "the world has been deleted")
REVOKED = ("UNAUTHENTICATED", "the token has been revoked")


class TokenTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(start_server(get_store_flag(self.directory)))
        self.owner = create_world(self.server, "home").owner_token

    def restart(self, *flags):
        self.server.process.kill()
        self.server.process.wait()
        self.server = self.enterContext(start_server(get_store_flag(self.directory), *flags))

    def check_tokens(self, *tokens):
        return [get_chunk_status(self.server, token, name="home") == "OK" for token in tokens]

    def start_streams(self, token, refs=({"name": "home"}, SOURCE)):
        """Returns endless streams that have sent their first response."""
        calls = []
        for ref in refs:
            chunks = {"world": ref, "width": 1 << 20, "height": 1 << 20}
            watch = {"start": {"world": ref}, "look": {"id": 1, "views": [{}]}}
            calls.append(start_call(self.server, token, "GetChunks", [chunks]))
            calls.append(start_call(self.server, token, "Watch", [watch]))
        for call in calls:
            next(call)
        return calls

    def test_streams_end_when_their_token_expires(self):
        calls = self.start_streams(create_token(self.server, "home", lifetime_seconds=4).token)
        for call in calls:
            self.assertEqual(read_final_status(call), ("UNAUTHENTICATED", "the token has expired"))

    def test_revocation_ends_only_the_streams_of_that_token(self):
        revoked, valid = create_token(self.server, "home"), create_token(self.server, "home")
        calls, others = self.start_streams(revoked.token), self.start_streams(valid.token)
        revoke_tokens(self.server, "home", self.owner, token_ids=[revoked.token_id])
        for call in calls:
            self.assertEqual(read_final_status(call), REVOKED)
        delete_world(self.server, "home", self.owner)
        for call in others:
            self.assertEqual(read_final_status(call)[0], "NOT_FOUND")

    def test_admin_streams_end_when_the_world_is_deleted(self):
        calls = self.start_streams(ADMIN_TOKEN, [{"name": "home"}])
        delete_world(self.server, "home")
        create_world(self.server, "home")
        for call in calls:
            self.assertEqual(read_final_status(call)[0], "NOT_FOUND")

    def test_no_token_outlives_its_world_under_a_reused_name(self):
        file = backup_world(self.server, "home")
        delete_world(self.server, "home")
        self.assertEqual(
            get_call_status(self.server, self.owner, "GetChunk", world={"name": "home"}),
            WORLD_DELETED,
        )
        second = create_world(self.server, "home").owner_token
        self.assertEqual(self.check_tokens(self.owner, second), [False, True])
        delete_world(self.server, "home")
        restored = get_call_status(self.server, ADMIN_TOKEN, "RestoreWorld", name="home", data=file)
        self.assertEqual(restored[0], "OK")
        for token in (self.owner, second):
            self.assertEqual(
                get_call_status(self.server, token, "GetChunk", world={"name": "home"}),
                WORLD_DELETED,
            )
            for call in ("CreateToken", "RevokeTokens", "DeleteWorld"):
                self.assertEqual(
                    get_call_status(self.server, token, call, name="home"), WORLD_DELETED
                )
        self.assertEqual(self.check_tokens(create_token(self.server, "home").token), [True])

    def test_revocations_survive_a_crash(self):
        first, second = (
            create_token(self.server, "home"),
            create_token(self.server, "home", "OWNER"),
        )
        revoke_tokens(self.server, "home", token_ids=[first.token_id])
        self.restart()
        self.assertEqual(
            self.check_tokens(first.token, second.token, self.owner), [False, True, True]
        )

        replacement = revoke_tokens(self.server, "home", self.owner, all=True).owner_token
        later = create_token(self.server, "home", token=replacement).token
        self.restart()
        all_tokens = first.token, second.token, self.owner, replacement, later
        self.assertEqual(self.check_tokens(*all_tokens), [False, False, False, True, True])
        self.assertEqual(decode_claims(replacement)["exp"], decode_claims(self.owner)["exp"])
        self.assertEqual(revoke_tokens(self.server, "home", all=True).owner_token, "")
        self.assertEqual(self.check_tokens(*all_tokens), [False] * 5)

    def test_revoking_all_can_spare_a_token_other_than_the_callers(self):
        own_id = decode_claims(self.owner)["jti"]
        with self.assertRaisesRegex(grpc.RpcError, "other than the caller's"):
            revoke_tokens(self.server, "home", self.owner, all=True, spared_token_id=own_id)
        spare = create_token(self.server, "home", "OWNER", self.owner)
        revoke_tokens(self.server, "home", self.owner, all=True, spared_token_id=spare.token_id)
        self.assertEqual(self.check_tokens(self.owner, spare.token), [False, True])
        revoke_tokens(self.server, "home", spare.token, all=True)
        self.assertEqual(self.check_tokens(spare.token), [False])

    def test_the_list_of_revoked_tokens_is_bounded(self):
        def revoke_many(expiry, batch):
            ids = [f"{int(expiry):010x}{batch:08x}{n:08x}" for n in range(512)]
            return get_call_status(
                self.server, self.owner, "RevokeTokens", name="home", token_ids=ids
            )[0]

        self.assertEqual(revoke_many(time.time() - 7200, 0), "OK")
        codes = [revoke_many(time.time() + 7200, batch) for batch in range(9)]
        self.assertEqual(codes, ["OK"] * 8 + ["RESOURCE_EXHAUSTED"])
        self.owner = revoke_tokens(self.server, "home", self.owner, all=True).owner_token
        self.assertEqual(revoke_many(time.time() + 7200, 0), "OK")
        with self.assertRaisesRegex(grpc.RpcError, "not the token itself"):
            revoke_tokens(self.server, "home", token_ids=[self.owner])

    def test_token_never_outlives_its_issuer(self):
        default_token = create_token(self.server, "home", token=self.owner)
        self.assertAlmostEqual(
            default_token.expire_time.seconds, time.time() + 30 * 86400, delta=60
        )
        issuer = create_token(self.server, "home", "OWNER", lifetime_seconds=600)
        issued = create_token(
            self.server, "home", "OWNER", issuer.token, lifetime_seconds=2**32 - 1
        )
        self.assertEqual(issued.expire_time, issuer.expire_time)
        self.assertEqual(decode_claims(issued.token)["exp"], issuer.expire_time.seconds)
        unknown_role = get_call_status(self.server, self.owner, "CreateToken", name="home", role=4)
        self.assertEqual(unknown_role[0], "INVALID_ARGUMENT")

    def test_new_admin_token_invalidates_all_tokens(self):
        (self.directory / "new").write_text("n" * 32)
        self.restart("--token-file", self.directory / "new")
        self.assertEqual(self.check_tokens(self.owner, ADMIN_TOKEN, "n" * 32), [False, False, True])

    def test_allow_create_has_a_quota_that_survives_a_restart(self):
        def create_anonymously(name):
            return get_call_status(self.server, None, "CreateWorld", name=name)[0]

        self.restart("--allow-create", "--max-worlds=2")
        owner = create_world(self.server, "mine", token=None).owner_token
        self.restart("--allow-create", "--max-worlds=2")
        self.assertEqual(create_anonymously("more"), "RESOURCE_EXHAUSTED")
        delete_world(self.server, "mine", owner)
        self.assertEqual(create_anonymously("more"), "OK")
        self.assertEqual(create_world(self.server, "the-admins").world.name, "the-admins")


class AdminTokenTest(TestCase):
    def start_without_admin_token(self):
        command = [TERRANE, "serve", "--grpc=0.0.0.0:0"]
        return ServerProcess(command, TERRANE_TOKEN="", TERRANE_DATA=str(self.directory))

    def test_first_start_generates_a_token_that_commands_send_only_to_loopback(self):
        file, seen = self.directory / "admin-token", set()
        for _ in range(2):
            with self.start_without_admin_token() as server:
                port = server.address.split(":")[1]
                list_arguments = "world", "list", "--data", self.directory, "--server"
                self.assertEqual(run_cli(*list_arguments, f"127.0.0.1:{port}").returncode, 0)
                # The same server, through a non-loopback address.
                self.assert_exits(1, "needs the admin token", *list_arguments, f"0.0.0.0:{port}")
                seen.add(file.read_text())
                self.assertNotIn(file.read_text().strip(), server.read_log())
        self.assertEqual(len(seen), 1)
        self.assertEqual(stat.S_IMODE(file.stat().st_mode), 0o600)

    def test_token_file_may_have_a_bom_and_trailing_whitespace(self):
        file, token = self.directory / "token", "0123456789abcdef" * 2
        file.write_bytes(b"\xef\xbb\xbf" + token.encode() + b" \r\n\r\n")
        with start_server("--token-file", file) as server:
            self.assertEqual(get_call_status(server, token, "ListWorlds")[0], "OK")
            listed = run_cli("world", "list", "--server", server.address, "--token-file", file)
            self.assertEqual(listed.returncode, 0, listed.stderr)

    def test_either_flag_overrides_both_variables(self):
        file, token = self.directory / "token", "0123456789abcdef" * 2
        file.write_text(token)
        with start_server("--token-file", file) as server:
            list_arguments = "world", "list", "--server", server.address
            self.assertEqual(run_cli(*list_arguments, TERRANE_TOKEN_FILE=str(file)).returncode, 0)
            self.assertEqual(
                run_cli(*list_arguments, "--token=x", TERRANE_TOKEN_FILE=str(file)).returncode, 1
            )
            self.assertEqual(
                run_cli(*list_arguments, "--token-file", file, TERRANE_TOKEN="x").returncode, 0
            )

    def test_weak_token_prevents_startup_and_is_not_printed(self):
        serve_arguments, file = ("serve", "--grpc=127.0.0.1:0"), self.directory / "token"
        self.assert_exits(2, "cannot read", *serve_arguments, "--token-file", file)
        for text, cause in [("hunter2", "too short"), ("hunter2\nhunter2" * 9, "one token")]:
            file.write_text(text)
            for result in (
                run_cli(*serve_arguments, TERRANE_TOKEN=text),
                run_cli(*serve_arguments, "--token-file", file),
            ):
                self.assertEqual(result.returncode, 2)
                self.assertIn(cause, result.stderr)
                self.assertNotIn("hunter2", result.stderr)

    def test_players_token_is_rejected_as_the_admin_token(self):
        with start_server() as server:
            token = create_world(server, "home").owner_token
        serve_arguments, file = ("serve", "--grpc=127.0.0.1:0"), self.directory / "token"
        file.write_text(token)
        for result in (
            run_cli(*serve_arguments, TERRANE_TOKEN=token),
            run_cli(*serve_arguments, "--token-file", file),
        ):
            self.assertEqual(result.returncode, 2)
            self.assertIn("holds a player's token", result.stderr)
            self.assertNotIn(token, result.stderr)

    def test_no_token_is_in_a_log_an_error_or_the_help(self):
        with start_server() as server:
            owner = create_world(server, "home").owner_token
            outputs = [
                get_call_status(server, t + "x", "ListWorlds")[1] for t in (ADMIN_TOKEN, owner)
            ]
            server.process.terminate()
            server.process.wait()
            outputs.append(server.read_log())
        for command in ["serve"], ["world", "list"]:
            outputs.append(run_cli(*command, "--help", TERRANE_TOKEN=ADMIN_TOKEN).stdout)
        self.assertTrue(all(outputs))
        for token in ADMIN_TOKEN, owner:
            self.assertNotIn(token, "".join(outputs))


if __name__ == "__main__":
    unittest.main()
