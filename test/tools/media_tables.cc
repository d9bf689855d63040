// A small library that is laid out like FFmpeg: lists of filters and codecs, whose work is done on other threads.
// As a program, it runs the filter `blur` and the codec `h264`.
#include <pthread.h>

#include <array>
#include <cstdint>
#include <cstdio>

// Each function stays whole, and apart from the others.
#define OWN extern "C" [[gnu::noinline, gnu::visibility("hidden")]]

using Work = uint64_t (*)(uint64_t);

namespace {

volatile uint64_t sink = 0;

[[gnu::always_inline]] inline uint64_t burn(uint64_t turns, uint64_t seed) {
  for (uint64_t turn = 0; turn < turns; ++turn) sink = (sink * seed) + turn;
  return sink;
}

struct Job {
  Work work;
  uint64_t turns;
};

}  // namespace

OWN void* threadLoop(void* job) {
  sink = static_cast<Job*>(job)->work(static_cast<Job*>(job)->turns);
  return nullptr;
}

OWN uint64_t onThread(Work work, uint64_t turns) {
  Job job{.work = work, .turns = turns};
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, threadLoop, &job) == 0) pthread_join(thread, nullptr);
  return sink;
}

OWN uint64_t blurSlice(uint64_t turns) { return burn(turns, 3); }
OWN uint64_t blurFrame(uint64_t turns) { return onThread(blurSlice, turns) + burn(turns / 4, 5); }
// It lies right beside those of `blur`.
OWN uint64_t copyPlane(uint64_t turns) { return burn(turns, 7); }
OWN uint64_t convolve(uint64_t turns) { return burn(turns, 9); }
OWN uint64_t sharpenFrame(uint64_t turns) { return convolve(turns) + copyPlane(turns); }
OWN uint64_t embossFrame(uint64_t turns) { return convolve(turns) + 1; }
OWN uint64_t sinkFrame(uint64_t turns) { return turns + 1; }
// One filter lists it, but the library calls it for any.
OWN uint64_t passThrough(uint64_t turns) { return burn(turns, 17); }
OWN uint64_t decodeRows(uint64_t turns) { return burn(turns, 11); }
OWN uint64_t decodeH264(uint64_t turns) { return onThread(decodeRows, turns) + burn(turns / 4, 13); }
OWN uint64_t decodeAac(uint64_t turns) { return burn(turns, 15); }

namespace {

struct Pad {
  const char* name;
  Work filterFrame;
};
struct Filter {
  const char* name;
  const char* description;
  const Pad* inputs;
};
struct Codec {
  const char* name;
  const char* longName;
  int type;
  int id;
  Work decode;
};

const Pad kBlurPad{.name = "default", .filterFrame = blurFrame};
const Pad kSharpenPad{.name = "default", .filterFrame = sharpenFrame};
const Pad kEmbossPad{.name = "default", .filterFrame = embossFrame};
const Pad kSinkPad{.name = "default", .filterFrame = sinkFrame};
const Pad kNullPad{.name = "default", .filterFrame = passThrough};
const Filter kNull{.name = "null", .description = "Does nothing.", .inputs = &kNullPad};
const Filter kBlur{.name = "blur", .description = "Blurs.", .inputs = &kBlurPad};
const Filter kSharpen{.name = "sharpen", .description = "Sharpens.", .inputs = &kSharpenPad};
const Filter kEmboss{.name = "emboss", .description = nullptr, .inputs = &kEmbossPad};
const Filter kAudioSink{.name = "abuffersink", .description = "Takes sound.", .inputs = &kSinkPad};
const Filter kSink{.name = "buffersink", .description = "Takes pictures.", .inputs = &kSinkPad};
const Codec kH264{.name = "h264", .longName = "H.264", .type = 0, .id = 27, .decode = decodeH264};
const Codec kAac{.name = "aac", .longName = "AAC", .type = 1, .id = 86018, .decode = decodeAac};
const std::array<const Filter*, 7> kFilters{&kBlur, &kNull, &kSharpen, &kEmboss, &kAudioSink, &kSink, nullptr};
const std::array<const Codec*, 3> kCodecs{&kH264, &kAac, nullptr};

}  // namespace

extern "C" [[gnu::noinline]] uint64_t transcode(size_t index, uint64_t turns) {
  return kFilters.at(index)->inputs->filterFrame(3 * turns) + kCodecs.at(index)->decode(turns) + copyPlane(1) +
         onThread(copyPlane, 1) + passThrough(1);
}

int main(int count, char** /*arguments*/) {
  constexpr uint64_t kTurns = 150'000'000;
  return std::puts(transcode(static_cast<size_t>(count - 1), kTurns) == 0 ? "zero" : "done") < 0 ? 1 : 0;
}
