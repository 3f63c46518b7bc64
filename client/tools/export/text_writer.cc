#include "client/tools/export/text_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "common/format.h"

namespace terrane::client {
namespace {

// Keyed by (y, x).
using ObjectGlyphs = std::map<std::pair<int64_t, int64_t>, std::string_view>;

// Returns each object's glyph at the object's center.
ObjectGlyphs GetObjectGlyphs(const v1::World& world, const Region& region) {
  std::map<std::string, std::string_view> glyphs;
  for (const v1::ObjectKind& kind : world.object_kinds()) {
    glyphs[kind.name()] = kind.glyph();
  }
  ObjectGlyphs object_glyphs;
  for (const v1::Object& object : region.objects) {
    const std::string_view glyph = glyphs[object.kind()];
    if (glyph.empty()) continue;
    object_glyphs[{int64_t{object.y()} + (object.height() / 2),
                   int64_t{object.x()} + (object.width() / 2)}] = glyph;
  }
  return object_glyphs;
}

std::string QuoteJson(const std::string& text) {
  return nlohmann::json(text).dump();
}

void WriteIds(std::span<const uint16_t> ids, std::ostream& out) {
  constexpr size_t kIdsPerBlock = 4096;
  constexpr size_t kMaxDigits = 5;
  std::array<char, kIdsPerBlock*(kMaxDigits + 1)> text = {};
  for (size_t first = 0; first < ids.size(); first += kIdsPerBlock) {
    char* end = text.data();
    for (size_t i = first; i < std::min(first + kIdsPerBlock, ids.size());
         ++i) {
      if (i > 0) *end++ = ',';
      end = std::to_chars(end, end + kMaxDigits, ids[i]).ptr;
    }
    out.write(text.data(), end - text.data());
  }
}

}  // namespace

void WriteRegionGlyphs(const v1::World& world, const Region& region,
                       bool show_objects, std::ostream& out) {
  const ObjectGlyphs object_glyphs =
      show_objects ? GetObjectGlyphs(world, region) : ObjectGlyphs();
  std::vector<std::vector<std::string_view>> glyphs;  // By layer, then id.
  for (const v1::Layer& layer : world.layers()) {
    auto& by_id = glyphs.emplace_back(UINT16_MAX + 1);
    for (const v1::Tile& tile : layer.tiles()) {
      by_id[static_cast<uint16_t>(tile.id())] = tile.glyph();
    }
  }
  const auto glyph_at = [&](int64_t x, int64_t y) -> std::string_view {
    if (const auto object_glyph = object_glyphs.find({y, x});
        object_glyph != object_glyphs.end())
      return object_glyph->second;
    for (int layer = world.layers_size() - 1; layer >= 0; --layer) {
      const std::string_view glyph = glyphs[layer][region.At(layer, x, y)];
      if (!glyph.empty()) return glyph;
    }
    return " ";
  };
  const v1::Area& area = region.area;
  for (int64_t row = 0; row < area.height(); ++row) {
    std::string line;
    for (int64_t column = 0; column < area.width(); ++column) {
      line += glyph_at(area.x() + column, area.y() + row);
    }
    out << line << '\n';
  }
}

// Streams the output: as a JSON tree, a large area would need gigabytes.
void WriteRegionJson(const v1::World& world, const Region& region,
                     std::ostream& out) {
  const auto format_rectangle = [](const auto& r) {
    return Format(R"("x":{},"y":{},"width":{},"height":{})", r.x(), r.y(),
                  r.width(), r.height());
  };
  out << '{' << format_rectangle(region.area) << R"(,"layers":{)";
  for (int i = 0; i < world.layers_size(); ++i) {
    out << (i == 0 ? "" : ",") << QuoteJson(world.layers(i).name()) << ":[";
    WriteIds(region.layers[i], out);
    out << ']';
  }
  // An id is a string, as in the protobuf JSON mapping: a double cannot
  // represent it exactly.
  const auto format = [&](std::string* text, const v1::Object& object) {
    *text += Format(R"({{"id":"{}","kind":{},{}}})", object.id(),
                    QuoteJson(object.kind()), format_rectangle(object));
  };
  out << R"(},"objects":[)" << absl::StrJoin(region.objects, ",", format)
      << "]}\n";
}

}  // namespace terrane::client
