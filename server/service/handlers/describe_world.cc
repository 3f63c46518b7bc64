#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#include "common/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/auth/world_tokens.h"
#include "server/service/handlers/defer_with_world.h"
#include "server/service/handlers/handlers.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane {
namespace {

void WritePropertyProto(const Property& property,
                        google::protobuf::Value& message) {
  if (const auto* flag = std::get_if<bool>(&property)) {
    message.set_bool_value(*flag);
  } else if (const auto* number = std::get_if<double>(&property)) {
    message.set_number_value(*number);
  } else {
    message.set_string_value(std::get<std::string>(property));
  }
}

void WriteLayerProto(const Layer& layer, v1::Layer& message) {
  message.set_name(layer.name);
  message.set_bytes_per_tile(layer.bytes_per_tile);
  for (const TileKind& kind : layer.tiles) {
    v1::Tile& tile = *message.add_tiles();
    tile.set_id(kind.id);
    tile.set_name(kind.name);
    tile.set_color(kind.color);
    tile.set_glyph(kind.glyph);
    tile.set_solid(kind.solid);
    auto& properties = *tile.mutable_properties()->mutable_fields();
    for (const auto& [name, value] : kind.properties) {
      WritePropertyProto(value, properties[name]);
    }
  }
}

void WriteObjectKindProto(const ObjectKind& kind, v1::ObjectKind& message) {
  message.set_name(kind.name);
  message.set_color(kind.color);
  message.set_glyph(kind.glyph);
}

void WritePromiseProto(const Promise& promise, v1::Promise& message) {
  message.set_kind(promise.kind);
  message.mutable_numbers()->insert(promise.numbers.begin(),
                                    promise.numbers.end());
  for (const auto& [key, names] : promise.names) {
    (*message.mutable_names())[key].mutable_names()->Add(names.begin(),
                                                         names.end());
  }
}

void WriteBoundsProto(const Rect& bounds, v1::Bounds& message) {
  message.set_min_x(static_cast<int32_t>(bounds.x));
  message.set_min_y(static_cast<int32_t>(bounds.y));
  message.set_max_x(static_cast<int32_t>(bounds.right() - 1));
  message.set_max_y(static_cast<int32_t>(bounds.bottom() - 1));
}

void WriteWorldProto(const WorldDescription& description, v1::World& message) {
  message.set_chunk_width(description.chunk_width);
  message.set_chunk_height(description.chunk_height);
  message.set_width(static_cast<uint32_t>(description.width));
  message.set_height(static_cast<uint32_t>(description.height));
  WriteBoundsProto(description.bounds, *message.mutable_bounds());
  for (const Layer& layer : description.layers)
    WriteLayerProto(layer, *message.add_layers());
  for (const ObjectKind& kind : description.object_kinds) {
    WriteObjectKindProto(kind, *message.add_object_kinds());
  }
  for (const Promise& promise : description.promises) {
    WritePromiseProto(promise, *message.add_promises());
  }
}

// By default, map entries are serialized in any order, which would change the
// reply's ETag.
std::string SerializeDeterministically(
    const v1::DescribeWorldResponse& response) {
  std::string bytes(response.ByteSizeLong(), '\0');
  google::protobuf::io::ArrayOutputStream array(bytes.data(),
                                                static_cast<int>(bytes.size()));
  google::protobuf::io::CodedOutputStream stream(&array);
  stream.SetSerializationDeterministic(true);
  response.SerializeWithCachedSizes(&stream);
  stream.Trim();
  return bytes;
}

std::string SerializeDescription(const ResolvedWorld& world,
                                 const ResolvedWorld::LazyMetadata& metadata,
                                 bool with_seed) {
  const auto& [spawn, code] = metadata;
  v1::DescribeWorldResponse response;
  v1::World& message = *response.mutable_world();
  const WorldSpec& spec = world.spec();
  message.set_recipe(spec.recipe->name());
  message.set_seed_is_hidden(!MaySeeSeed(Principal(), world));
  if (with_seed) {
    message.mutable_settings()->insert(spec.settings.begin(),
                                       spec.settings.end());
    message.set_seed(world.seed_text());
    message.set_code(*code);
    message.mutable_stages()->Add(world.description().stages.begin(),
                                  world.description().stages.end());
  }
  message.set_fingerprint(world.fingerprint());
  if (spawn.ok()) {
    message.mutable_spawn()->set_x(static_cast<int32_t>(spawn->x));
    message.mutable_spawn()->set_y(static_cast<int32_t>(spawn->y));
  } else {
    message.set_no_spawn_reason(std::string(spawn.status().message()));
  }
  WriteWorldProto(world.description(), message);
  return SerializeDeterministically(response);
}

StreamOr ReplyWithDescription(const ResolvedWorld& world,
                              const Principal& principal) {
  TERRANE_ASSIGN_OR_RETURN(const auto* metadata, world.GetLazyMetadata());
  TERRANE_RETURN_IF_ERROR(metadata->code.status());
  const bool with_seed = MaySeeSeed(principal, world);
  return MakeReplyStream(world.GetDescriptionReply(with_seed, [&] {
    return SerializeDescription(world, *metadata, with_seed);
  }));
}

}  // namespace

StreamOr DescribeWorldHandler::Handle(const CallContextPtr& call,
                                      Request request) const {
  // Every connecting player makes this call, so a cached world bypasses the
  // queue.
  TERRANE_ASSIGN_OR_RETURN(const WorldPtr cached,
                           resolver.Find(request.world(), *call));
  if (cached && cached->HasLazyMetadata())
    return ReplyWithDescription(*cached, call->principal());
  return DeferWithWorld(
      resolver, schedulers, call, Priority::kCall,
      std::move(*request.mutable_world()), [call](const WorldPtr& world) {
        return ReplyWithDescription(*world, call->principal());
      });
}

}  // namespace terrane
