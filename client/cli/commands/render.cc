#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <future>
#include <iostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/flags.h"
#include "client/cli/progress.h"
#include "client/cli/world_session.h"
#include "client/tools/export/generated_files.h"
#include "client/tools/sweep/contact_sheet.h"
#include "client/tools/sweep/sweep.h"
#include "common/file_io.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct RenderFlags {
  void Declare(CLI::App& app) {
    world.Declare(app);
    AddAreaFlag(app, area);
    app.add_option("--zoom", zoom,
                   "Pixels per tile, from 1 to 64, or 1:2 to 1:16 to zoom out")
        ->capture_default_str();
    app.add_option("--stage", stage, "Render this stage's output in grayscale");
    app.add_flag("--no-objects", no_objects, "Omit the objects");
    app.add_option(
           "--sweep", sweep,
           "Render one image per value of a setting, and an HTML contact sheet")
        ->type_name("KEY=FROM:TO:STEP");
    AddOutputFlag(app, output, "The PNG file to write");
    server.Declare(app);
  }

  ServerFlags server;
  WorldFlags world;
  std::string area;
  std::string zoom = "1";
  std::string stage;
  bool no_objects = false;
  std::string sweep;
  std::string output;
};

// The default extent on an endless axis.
constexpr int64_t kDefaultPixels = 1024;

// Parses "4", "4:1" or "1:4", a ratio of pixels to tiles.
absl::Status ParseZoom(const std::string& text, v1::RenderMapRequest& request) {
  const size_t colon = text.find(':');
  int32_t pixels = 0;
  int32_t tiles = 1;
  if (!absl::SimpleAtoi(text.substr(0, colon), &pixels) ||
      (colon != std::string::npos &&
       !absl::SimpleAtoi(text.substr(colon + 1), &tiles)) ||
      pixels < 1 || tiles < 1) {
    return absl::InvalidArgumentError(
        Format("--zoom takes pixels per tile, such as 4, or 1:4 to zoom "
               "out, not \"{}\"",
               text));
  }
  request.set_pixels_per_tile(pixels);
  request.set_tiles_per_pixel(tiles);
  return absl::OkStatus();
}

absl::StatusOr<v1::RenderMapRequest> MakeRenderRequest(const RenderFlags& flags,
                                                       const v1::WorldRef& ref,
                                                       const v1::World& world) {
  v1::RenderMapRequest request;
  TERRANE_RETURN_IF_ERROR(ParseZoom(flags.zoom, request));
  const int64_t side = (((kDefaultPixels * request.tiles_per_pixel()) - 1) /
                        request.pixels_per_tile()) +
                       1;
  TERRANE_ASSIGN_OR_RETURN(*request.mutable_area(),
                           ChooseArea(flags.area, world, side, side));
  *request.mutable_world() = ref;
  request.set_stage(flags.stage);
  request.set_hide_objects(flags.no_objects);
  return request;
}

absl::Status RenderImage(const RenderFlags& flags, const LocalServer& local) {
  TERRANE_RETURN_IF_ERROR(CheckOutputExtension(flags.output, {".png"}));
  const std::jthread spinner = StartSpinner("rendering");
  TERRANE_ASSIGN_OR_RETURN(const WorldSession session,
                           OpenWorld(flags.server, flags.world, local));
  TERRANE_ASSIGN_OR_RETURN(
      const v1::RenderMapRequest request,
      MakeRenderRequest(flags, session.ref, session.world));
  TERRANE_ASSIGN_OR_RETURN(const v1::RenderMapResponse image,
                           session.client.RenderMap(request));
  AtomicFileWriter files;
  TERRANE_RETURN_IF_ERROR(files.Add(flags.output, image.png()));
  return files.Commit();
}

v1::WorldRef WithSetting(const WorldSession& session, const std::string& key,
                         const std::string& value) {
  v1::WorldRef ref = ExpandSeedCode(session);
  (*ref.mutable_settings())[key] = value;
  return ref;
}

struct Frame {
  std::string png;
  std::string code;
};

absl::StatusOr<Frame> RenderFrame(const RenderFlags& flags,
                                  const WorldSession& session,
                                  const v1::WorldRef& ref) {
  const client::Client& client = session.client;
  TERRANE_ASSIGN_OR_RETURN(v1::World world, client.DescribeWorld(ref));
  // All images show the same area, even if the setting moves the spawn.
  *world.mutable_spawn() = session.world.spawn();
  TERRANE_ASSIGN_OR_RETURN(const v1::RenderMapRequest request,
                           MakeRenderRequest(flags, ref, world));
  TERRANE_ASSIGN_OR_RETURN(v1::RenderMapResponse image,
                           client.RenderMap(request));
  return Frame{std::move(*image.mutable_png()), world.code()};
}

absl::Status RenderSweep(const RenderFlags& flags, const LocalServer& local) {
  // The server's pixel quota allows two images of the maximum size.
  constexpr size_t kMaxConcurrentRenders = 2;
  TERRANE_RETURN_IF_ERROR(
      CheckOutputExtension(flags.output, {".png", ".html"}));
  TERRANE_ASSIGN_OR_RETURN(const client::Sweep sweep,
                           client::Sweep::Parse(flags.sweep));
  TERRANE_ASSIGN_OR_RETURN(const WorldSession session,
                           OpenWorld(flags.server, flags.world, local));
  const std::vector<std::string>& values = sweep.values;
  // Validate the last value first, so that an out-of-range sweep fails early.
  TERRANE_RETURN_IF_ERROR(
      session.client
          .DescribeWorld(WithSetting(session, sweep.key, values.back()))
          .status());

  const std::string stem =
      std::filesystem::path(flags.output).replace_extension().string();
  const std::string sheet = stem + ".html";
  client::GeneratedFiles generated(sheet);
  if (sheet != flags.output)
    TERRANE_RETURN_IF_ERROR(generated.CheckIndexReplaceable());
  ProgressBar progress(std::ssize(values), "images");
  AtomicFileWriter files;
  std::vector<client::SheetImage> images;
  std::deque<std::future<absl::StatusOr<Frame>>> pending;
  for (size_t i = 0; i < values.size(); ++i) {
    while (pending.size() <
           std::min(kMaxConcurrentRenders, values.size() - i)) {
      pending.push_back(std::async(
          std::launch::async, RenderFrame, std::cref(flags), std::cref(session),
          WithSetting(session, sweep.key, values[i + pending.size()])));
    }
    TERRANE_ASSIGN_OR_RETURN(const Frame frame, pending.front().get());
    pending.pop_front();
    const std::filesystem::path file =
        Format("{}-{}-{}.png", stem, sweep.key, values[i]);
    TERRANE_RETURN_IF_ERROR(generated.CheckReplaceable(file, frame.png));
    TERRANE_RETURN_IF_ERROR(files.Add(file, frame.png));
    images.push_back(
        {file.filename().string(), sweep.key + " = " + values[i], frame.code});
    progress.Advance();
  }
  progress.Clear();

  const std::string title =
      Format("{}, seed {}: {} from {} to {}", session.world.recipe(),
             session.world.seed(), sweep.key, values.front(), values.back());
  std::string page = client::MakeContactSheet(title, images);
  generated.AppendChecksums(page);
  TERRANE_RETURN_IF_ERROR(files.Add(sheet, page));
  TERRANE_RETURN_IF_ERROR(files.Commit());
  std::println(std::cout, "{}", sheet);
  return absl::OkStatus();
}

absl::Status RunRender(const RenderFlags& flags, const LocalServer& local) {
  return flags.sweep.empty() ? RenderImage(flags, local)
                             : RenderSweep(flags, local);
}

}  // namespace

void AddRenderCommand(CommandGroup& commands) {
  commands.AddCommand("render", "Render an area as a PNG", RunRender);
}

}  // namespace terrane::cli
