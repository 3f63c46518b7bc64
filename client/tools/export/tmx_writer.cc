#include "client/tools/export/tmx_writer.h"

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <iterator>
#include <map>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/tools/export/tmx_layer_data.h"

namespace terrane::client {
namespace {

using XmlNode = pugi::xml_node;

// XML 1.0 cannot represent most control characters, U+FFFE or U+FFFF, and Tiled
// rejects a file that contains one.
std::string SanitizeXmlText(const std::string& text) {
  constexpr char kReplacement[] = "\uFFFD";
  std::string sanitized;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) >= ' ' || c == '\t' || c == '\n' ||
        c == '\r') {
      sanitized += c;
    } else {
      sanitized += kReplacement;
    }
  }
  return absl::StrReplaceAll(
      sanitized, {{"\uFFFE", kReplacement}, {"\uFFFF", kReplacement}});
}

struct Attribute {
  Attribute(const char* key, const std::string& text)
      : name(key), value(SanitizeXmlText(text)) {}
  Attribute(const char* key, int64_t number)
      : name(key), value(absl::StrCat(number)) {}

  const char* name;
  std::string value;
};

XmlNode AddElement(XmlNode parent, const char* name,
                   std::initializer_list<Attribute> attributes = {}) {
  XmlNode node = parent.append_child(name);
  for (const Attribute& attribute : attributes)
    node.append_attribute(attribute.name) = attribute.value.c_str();
  return node;
}

struct Property {
  std::string type;
  std::string value;
};
using Properties = std::map<std::string, Property>;

Property MakeStringProperty(std::string text) {
  return {"string", std::move(text)};
}
Property MakeIntProperty(int32_t number) {
  return {"int", absl::StrCat(number)};
}
Property MakeBoolProperty(bool flag) {
  return {"bool", flag ? "true" : "false"};
}

Property ToProperty(const google::protobuf::Value& value) {
  if (value.has_bool_value()) return MakeBoolProperty(value.bool_value());
  if (!value.has_number_value())
    return MakeStringProperty(value.string_value());
  const double number = value.number_value();
  if (number == std::trunc(number) && std::abs(number) <= INT32_MAX)
    return MakeIntProperty(static_cast<int32_t>(number));
  char digits[32];
  return {"float",
          {digits, std::to_chars(digits, std::end(digits), number).ptr}};
}

void AddProperties(XmlNode owner, const Properties& properties) {
  const XmlNode list = AddElement(owner, "properties");
  for (const auto& [name, property] : properties)
    AddElement(
        list, "property",
        {{"name", name}, {"type", property.type}, {"value", property.value}});
}

Properties GetTileProperties(const v1::Layer& layer, const v1::Tile& tile) {
  Properties properties = {
      {"id", MakeIntProperty(static_cast<int32_t>(tile.id()))},
      {"layer", MakeStringProperty(layer.name())},
      {"name", MakeStringProperty(tile.name())},
      {"solid", MakeBoolProperty(tile.solid())}};
  const auto& recipe_properties = tile.properties().fields();
  for (const auto& [name, value] : recipe_properties) {
    std::string unique_name = name;
    while (properties.contains(unique_name) ||
           (unique_name != name && recipe_properties.contains(unique_name)))
      unique_name += '_';
    properties[unique_name] = ToProperty(value);
  }
  return properties;
}

void AddTileset(XmlNode map, const v1::World& world, const Tileset& tileset,
                const std::string& image_name) {
  const XmlNode set =
      AddElement(map, "tileset",
                 {{"firstgid", 1},
                  {"name", world.recipe()},
                  {"tilewidth", tileset.tile_size()},
                  {"tileheight", tileset.tile_size()},
                  {"tilecount", int64_t{tileset.columns()} *
                                    (tileset.height() / tileset.tile_size())},
                  {"columns", tileset.columns()}});
  // Without "./", Tiled parses a name that contains a colon as a URL.
  AddElement(set, "image",
             {{"source", "./" + image_name},
              {"width", tileset.width()},
              {"height", tileset.height()}});
  int64_t index = 0;
  for (const auto& [layer, tile] : tileset.entries()) {
    AddProperties(
        AddElement(set, "tile", {{"id", index++}, {"type", tile->name()}}),
        GetTileProperties(world.layers(layer), *tile));
  }
}

void AddObjects(XmlNode group, const Region& region, int64_t tile_size) {
  int64_t number = 0;
  for (const v1::Object& object : region.objects) {
    const XmlNode added =
        AddElement(group, "object",
                   {{"id", ++number},
                    {"name", object.kind()},
                    {"type", object.kind()},
                    {"x", (int64_t{object.x()} - region.area.x()) * tile_size},
                    {"y", (int64_t{object.y()} - region.area.y()) * tile_size},
                    {"width", object.width() * tile_size},
                    {"height", object.height() * tile_size}});
    // A string, because Tiled's integers have 32 bits.
    AddProperties(added,
                  {{"id", MakeStringProperty(absl::StrCat(object.id()))}});
  }
}

}  // namespace

std::string WriteTmx(const v1::World& world, const Region& region,
                     const Tileset& tileset, const std::string& image_name,
                     absl::FunctionRef<void(int64_t)> on_tiles) {
  const v1::Area& area = region.area;
  const int layers = world.layers_size();
  pugi::xml_document document;
  const XmlNode map =
      AddElement(document, "map",
                 {{"version", "1.8"},
                  {"orientation", "orthogonal"},
                  {"renderorder", "right-down"},
                  {"width", area.width()},
                  {"height", area.height()},
                  {"tilewidth", tileset.tile_size()},
                  {"tileheight", tileset.tile_size()},
                  {"infinite", "0"},
                  {"nextlayerid", layers + 2},
                  {"nextobjectid", std::ssize(region.objects) + 1}});
  Properties properties = {{"recipe", MakeStringProperty(world.recipe())},
                           {"origin_x", MakeIntProperty(area.x())},
                           {"origin_y", MakeIntProperty(area.y())}};
  if (!world.seed_is_hidden()) {
    properties["seed"] = MakeStringProperty(world.seed());
    properties["code"] = MakeStringProperty(world.code());
  }
  AddProperties(map, properties);
  AddTileset(map, world, tileset, image_name);
  for (int i = 0; i < layers; ++i) {
    const XmlNode layer = AddElement(map, "layer",
                                     {{"id", i + 1},
                                      {"name", world.layers(i).name()},
                                      {"width", area.width()},
                                      {"height", area.height()}});
    AddElement(layer, "data", {{"encoding", "base64"}, {"compression", "zlib"}})
        .text() =
        EncodeLayerData(region.layers[i], tileset.ComputeGlobalIds(i), on_tiles)
            .c_str();
  }
  AddObjects(
      AddElement(map, "objectgroup", {{"id", layers + 1}, {"name", "objects"}}),
      region, tileset.tile_size());
  std::ostringstream text;
  document.save(text, " ");
  return std::move(text).str();
}

bool HasSameTilesetLayout(const std::string& map, const v1::World& world,
                          const Tileset& tileset) {
  const auto describe_layout = [](const pugi::xml_document& document) {
    std::vector<std::string> layout;
    for (const pugi::xpath_node& match : document.select_nodes(
             "/map/tileset[1]/@tilewidth | /map/tileset[1]/@columns | "
             "/map/tileset[1]/tile/properties/property[@name='layer' or "
             "@name='name']/@value"))
      layout.emplace_back(match.attribute().value());
    return layout;
  };
  pugi::xml_document old_document;
  old_document.load_buffer(map.data(), map.size());
  pugi::xml_document new_document;
  AddTileset(AddElement(new_document, "map"), world, tileset, "");
  return describe_layout(old_document) == describe_layout(new_document);
}

}  // namespace terrane::client
