#ifndef TERRANE_SERVER_RECIPES_SCHEMA_H_
#define TERRANE_SERVER_RECIPES_SCHEMA_H_

#include "server/generator/compiler/param_reader.h"

// The keys of a recipe, except those specific to a stage kind or promise kind.

namespace terrane::schema {

using enum Param::Type;

inline constexpr double kMaxValue = 2147483647;

inline constexpr Param kDefault = {
    "default",        kNumber,
    Param::kRequired, "The default value: a number, true or false.",
    -kMaxValue,       kMaxValue};
inline constexpr Param kMin = {"min",
                               kNumber,
                               Param::kOptional,
                               "The minimum. Required for a number.",
                               -kMaxValue,
                               kMaxValue};
inline constexpr Param kMax = {"max",
                               kNumber,
                               Param::kOptional,
                               "The maximum. Required for a number.",
                               -kMaxValue,
                               kMaxValue};
inline constexpr Param kIntegerOnly = {"whole", kBool, "false",
                                       "Allows only integers."};
inline constexpr Param kAllowZero = {
    "allow_zero", kBool, "false",
    "Also allows 0, as for a width where 0 means endless."};
inline constexpr Param kSettingAbout = {"about", kString, Param::kOptional,
                                        "A description for users."};
inline constexpr const Param* kSettingParams[] = {
    &kDefault, &kMin, &kMax, &kIntegerOnly, &kAllowZero, &kSettingAbout};

inline constexpr Param kWidth = {"width", kInteger,
                                 "0",     "In tiles, from x = 0. 0 is endless.",
                                 0,       kMaxValue};
inline constexpr Param kHeight = {
    "height", kInteger, "0", "In tiles, from y = 0. 0 is endless.",
    0,        kMaxValue};
inline constexpr Param kFromZero = {
    "from_zero", kBool, "false",
    "A world of endless width extends only to the right of x = 0."};
inline constexpr Param kChunkHeight = {
    "chunk_height",
    kInteger,
    "64",
    "A value below 64 must equal the world's height.",
    1,
    64};
inline constexpr Param kEdge = {
    "edge", kTile, Param::kOptional,
    "The solid tile that fills chunks beyond a bounded world's edge. Defaults "
    "to the first solid tile."};
inline constexpr const Param* kWorldParams[] = {&kWidth, &kHeight, &kFromZero,
                                                &kChunkHeight, &kEdge};

inline constexpr Param kColor = {
    "color", kString, Param::kOptional,
    "Its color on maps, `#rrggbb` or `#rrggbbaa`. Transparent if omitted."};
inline constexpr Param kGlyph = {
    "glyph", kString, Param::kOptional,
    "Its character on text maps. Transparent if omitted."};
inline constexpr const Param* kObjectParams[] = {&kColor, &kGlyph};

inline constexpr Param kId = {"id",
                              kInteger,
                              Param::kRequired,
                              "Its id in chunk data. A layer with an id above "
                              "255 uses two bytes per tile.",
                              0,
                              65535};
inline constexpr Param kSolid = {
    "solid", kBool, "false",
    "A position is walkable if its tile is not solid on any layer."};
inline constexpr Param kProperties = {
    "properties",
    kMap,
    Param::kOptional,
    "Numbers, strings and booleans that are passed to the game unchanged.",
    0,
    64};
inline constexpr const Param* kTileParams[] = {&kId, &kColor, &kGlyph, &kSolid,
                                               &kProperties};

inline constexpr Param kLayerName = {
    "name", kName, Param::kRequired,
    "Formulas refer to its tiles as `NAME.TILE`."};
inline constexpr Param kBase = {
    "base", kName, Param::kOptional,
    "The initial tile of the layer. Defaults to the tile with the lowest id."};
inline constexpr Param kTiles = {.name = "tiles",
                                 .type = kMap,
                                 .default_text = Param::kRequired,
                                 .description = "The layer's tiles, by name.",
                                 .min = 1,
                                 .max = 65536,
                                 .fields = kTileParams};
inline constexpr const Param* kLayerParams[] = {&kLayerName, &kBase, &kTiles};

inline constexpr Param kStageName = {
    "name", kName, Param::kRequired,
    "Later formulas refer to its output by this name. The name also seeds the "
    "stage's randomness."};
inline constexpr Param kStageKind = {
    "kind", kName, Param::kRequired,
    "A stage kind. The keys of that kind go in the same table."};
inline constexpr const Param* kStageParams[] = {&kStageName, &kStageKind};

inline constexpr Param kPromiseKind = {
    "kind", kName, Param::kRequired,
    "A promise kind. The keys of that kind go in the same table."};
inline constexpr Param kWhen = {
    "when", kBool, "true",
    "A condition on settings. The promise applies only if it is true."};
inline constexpr const Param* kPromiseParams[] = {&kPromiseKind, &kWhen};

inline constexpr Param kAbout = {
    "about", kString, Param::kOptional,
    "A one-line description for the list of recipes."};
inline constexpr Param kSettings = {
    .name = "settings",
    .type = kMap,
    .default_text = Param::kOptional,
    .description =
        "The values that `--set` and seed codes can override, by name. They "
        "are constants in formulas.",
    .max = 128,
    .fields = kSettingParams};
inline constexpr Param kWorld = {.name = "world",
                                 .type = kTable,
                                 .default_text = Param::kOptional,
                                 .description = "The world's dimensions.",
                                 .fields = kWorldParams};
inline constexpr Param kLayers = {.name = "layer",
                                  .type = kTables,
                                  .default_text = Param::kRequired,
                                  .description = "The layers, bottom first.",
                                  .min = 1,
                                  .max = 16,
                                  .fields = kLayerParams};
inline constexpr Param kObjects = {
    .name = "objects",
    .type = kMap,
    .default_text = Param::kOptional,
    .description =
        "The appearance of each object kind on maps. An unlisted kind is "
        "white, with its initial as its glyph.",
    .max = 1024,
    .fields = kObjectParams};
inline constexpr Param kStages = {.name = "stage",
                                  .type = kTables,
                                  .default_text = Param::kOptional,
                                  .description = "The stages, in order.",
                                  .max = 256,
                                  .fields = kStageParams};
inline constexpr Param kPromises = {
    .name = "promise",
    .type = kTables,
    .default_text = Param::kOptional,
    .description =
        "Invariants of the generated tiles, which `terrane verify` checks.",
    .max = 64,
    .fields = kPromiseParams};
inline constexpr const Param* kRecipeParams[] = {
    &kAbout, &kSettings, &kWorld, &kLayers, &kObjects, &kStages, &kPromises};

}  // namespace terrane::schema

#endif  // TERRANE_SERVER_RECIPES_SCHEMA_H_
