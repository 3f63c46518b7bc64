#include "server/chunks/encoded_chunk.h"

#include <cstdint>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "client/cpp/region.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "terrane/v1/chunk_messages.pb.h"

namespace terrane {
namespace {

using ::testing::HasSubstr;

constexpr int kTilesPerChunk = kChunkSize * kChunkSize;

// A chunk with a 1-byte and a 2-byte layer, described for both server and
// client.
class EncodedChunkTest : public testing::Test {
 protected:
  EncodedChunkTest() {
    world.set_chunk_width(kChunkSize);
    world.set_chunk_height(kChunkSize);
    std::mt19937 random(1);
    for (const int bytes : {1, 2}) {
      description.layers.push_back({.bytes_per_tile = bytes});
      world.add_layers()->set_bytes_per_tile(bytes);
      for (uint16_t& id : ids.emplace_back(kTilesPerChunk)) {
        id = (random() % 4) * (bytes == 1 ? 60 : 20'001);
        area.tiles.push_back(id % 256);
        if (bytes == 2) area.tiles.push_back(id / 256);
      }
    }
    area.objects = {{.id = 7, .kind = 1, .rect = {-70, 130, 9, 2}}};
  }

  v1::Chunk Encode(const Area& content,
                   v1::Encoding encoding = v1::ENCODING_ZSTD) const {
    v1::GetChunkResponse response;
    EXPECT_TRUE(response.ParseFromString(
        EncodeChunk(description, {-1, 2}, content, encoding)->serialized));
    return response.chunk();
  }

  void ExpectCorrupt(const v1::Chunk& chunk) const {
    const absl::Status status = client::DecompressChunk(world, chunk).status();
    EXPECT_TRUE(absl::IsDataLoss(status));
    EXPECT_THAT(std::string(status.message()),
                HasSubstr("chunk -1,2 is corrupt"));
  }

  WorldDescription description = {
      .object_kinds = {{.name = "chest"}, {.name = "room"}}};
  v1::World world;
  std::vector<std::vector<uint16_t>> ids;
  Area area;
};

TEST_F(EncodedChunkTest, ClientDecodesEncodedChunk) {
  for (const v1::Encoding encoding : {v1::ENCODING_ZSTD, v1::ENCODING_NONE}) {
    const v1::Chunk chunk = Encode(area, encoding);
    EXPECT_EQ(chunk.size(), 3 * kTilesPerChunk);
    const auto region = client::DecompressChunk(world, chunk);
    ASSERT_TRUE(region.ok()) << region.status();
    EXPECT_EQ(region->layers, ids);
    EXPECT_EQ(region->At(1, -63, 129), ids[1][kChunkSize + 1]);
    ASSERT_EQ(region->objects.size(), 1);
    EXPECT_EQ(region->objects[0].kind(), "room");
    EXPECT_EQ(region->objects[0].x(), -70);
    EXPECT_EQ(region->objects[0].width(), 9);
  }
}

TEST_F(EncodedChunkTest, DecodingRejectsAChunkOfAnotherLayout) {
  for (const v1::Encoding encoding : {v1::ENCODING_ZSTD, v1::ENCODING_NONE}) {
    const auto encoded = EncodeChunk(description, {-1, 2}, area, encoding);
    EXPECT_TRUE(DecodeChunk(description, *encoded).ok());
    for (const size_t layer_count : {1, 16}) {
      const WorldDescription other = {.layers =
                                          std::vector<Layer>(layer_count)};
      EXPECT_TRUE(absl::IsDataLoss(DecodeChunk(other, *encoded).status()));
    }
  }
}

TEST_F(EncodedChunkTest, HashIgnoresEncoding) {
  EXPECT_EQ(Encode(area).hash(), Encode(area, v1::ENCODING_NONE).hash());
}

TEST_F(EncodedChunkTest, HashCoversTilesAndAllObjectFields) {
  const std::vector<std::function<void(Area&)>> changes = {
      [](Area&) {},
      [](Area& a) { a.tiles.back() ^= 1; },
      [](Area& a) { a.objects.clear(); },
      [](Area& a) { ++a.objects[0].id; },
      [](Area& a) { a.objects[0].kind = 0; },
      [](Area& a) { ++a.objects[0].rect.x; },
      [](Area& a) { ++a.objects[0].rect.y; },
      [](Area& a) { ++a.objects[0].rect.width; },
      [](Area& a) { ++a.objects[0].rect.height; }};
  std::set<uint64_t> hashes;
  for (const auto& change : changes) {
    Area changed = area;
    change(changed);
    hashes.insert(Encode(changed).hash());
  }
  EXPECT_EQ(hashes.size(), changes.size());
}

TEST_F(EncodedChunkTest, ObjectBeyondInt32IsClipped) {
  area.objects[0].rect = {int64_t{INT32_MIN} - 3, INT32_MAX - 1, 5, 5};
  const v1::Object object = Encode(area).objects(0);
  EXPECT_EQ(object.x(), INT32_MIN);
  EXPECT_EQ(object.width(), 2);
  EXPECT_EQ(object.height(), 2);
}

TEST_F(EncodedChunkTest, BitFlipNeverYieldsWrongTiles) {
  const v1::Chunk intact = Encode(area);
  for (size_t byte = 0; byte < intact.tiles().size(); ++byte) {
    v1::Chunk chunk = intact;
    (*chunk.mutable_tiles())[byte] ^= static_cast<char>(1 << (byte % 8));
    const auto region = client::DecompressChunk(world, chunk);
    ASSERT_TRUE(!region.ok() || region->layers == ids) << "byte " << byte;
  }
}

TEST_F(EncodedChunkTest, ClientRejectsTruncatedFrames) {
  v1::Chunk chunk = Encode(area);
  chunk.mutable_tiles()->pop_back();
  ExpectCorrupt(chunk);
  chunk.clear_tiles();
  ExpectCorrupt(chunk);
}

TEST_F(EncodedChunkTest, ClientRejectsWrongTileCount) {
  for (const size_t layers : {1, 16}) {
    description.layers.assign(layers, {});
    area.tiles.resize(layers * kTilesPerChunk);
    ExpectCorrupt(Encode(area));
    ExpectCorrupt(Encode(area, v1::ENCODING_NONE));
  }
}

}  // namespace
}  // namespace terrane
