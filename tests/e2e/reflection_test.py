"""Tests both versions of gRPC server reflection, on serialized messages."""

import unittest

from google.protobuf import descriptor_pb2

from harness import ServerTestCase, open_channel, parse_fields

FILE_CONTAINING_SYMBOL, LIST_SERVICES = 4, 7
FILE_DESCRIPTOR_RESPONSE, LIST_SERVICES_RESPONSE, ERROR_RESPONSE = 4, 6, 7


def encode_request(field_number, text):
    return bytes([field_number << 3 | 2, len(text)]) + text.encode()


class ReflectionTest(ServerTestCase):
    def test_each_listed_service_resolves_with_its_dependencies(self):
        for version in "v1", "v1alpha":
            service = f"grpc.reflection.{version}.ServerReflection"
            call = open_channel(self.server).stream_stream(f"/{service}/ServerReflectionInfo")

            [response] = map(parse_fields, call(iter([encode_request(LIST_SERVICES, "")])))
            entries = parse_fields(response[LIST_SERVICES_RESPONSE][0])[1]
            names = [parse_fields(entry)[1][0].decode() for entry in entries]
            self.assertLessEqual({service, "terrane.v1.ChunkService"}, set(names))

            requests = (encode_request(FILE_CONTAINING_SYMBOL, n) for n in [*names, "no.Such"])
            *responses, error = map(parse_fields, call(requests))
            self.assertEqual(parse_fields(error[ERROR_RESPONSE][0])[1], [5])
            for name, response in zip(names, responses, strict=True):
                files = parse_fields(response[FILE_DESCRIPTOR_RESPONSE][0])[1]
                protos = [descriptor_pb2.FileDescriptorProto.FromString(file) for file in files]
                self.assertIn(name.rsplit(".")[-1], [item.name for item in protos[0].service])
                imports = {path for proto in protos for path in proto.dependency}
                self.assertLessEqual(imports, {proto.name for proto in protos})


if __name__ == "__main__":
    unittest.main()
