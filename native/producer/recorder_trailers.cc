// The part of Recorder for what only some calls have: labels, and links.
#include <algorithm>
#include <cstring>
#include <utility>

#include "producer/recorder.h"

namespace framescope::producer {

namespace {

// A shorter synchronous call does not become a step of the span around it, which saves the cost of a link.
constexpr double kLeastStepNs = 20'000;

}  // namespace

size_t Recorder::Appendix::words() const {
  if (trail == nullptr) return labels.empty() && chain == 0 ? 0 : wordsFor(sizeof(Trailer) + labels.size());
  return wordsFor(sizeof(Trailer) + labels.size() + trail->texts().size()) +
         wordsFor(trail->links().size() * sizeof(Link));
}

void Recorder::Appendix::writeTo(uint64_t* into) const {
  const std::string_view texts = trail != nullptr ? std::string_view(trail->texts()) : "";
  auto* trailer = new (into) Trailer{.words = static_cast<uint16_t>(words()),
                                     .labelBytes = static_cast<uint16_t>(labels.size()),
                                     .textBytes = static_cast<uint16_t>(texts.size()),
                                     .linkCount = static_cast<uint8_t>(trail != nullptr ? trail->links().size() : 0),
                                     .isFolded = trail != nullptr && trail->isFolded(),
                                     .chain = chain,
                                     .originNs = trail != nullptr ? trail->startNs() : 0};
  std::ranges::copy(texts, std::ranges::copy(labels, reinterpret_cast<char*>(trailer + 1)).out);
  if (trailer->linkCount > 0) {
    std::memcpy(into + wordsFor(sizeof(Trailer) + labels.size() + texts.size()), trail->links().data(),
                trailer->linkCount * sizeof(Link));
  }
}

LabelSheet* Recorder::sheetOfOpenCall(Track& track) {
  if (track.depth() == 0) return nullptr;
  const Record& call = track.top[-1];
  if (track.sheets.empty() || track.sheets.back()->call != call.call)
    track.sheets.push_back(&channel_->labelTable().take(call.series, call.call));
  return track.sheets.back();
}

void Recorder::label(uint16_t scope, size_t label, std::string_view text) {
  if (LabelSheet* sheet = sheetOfOpenCall(*tracks_[scope])) sheet->set(label, text);
}

void Recorder::setChain(uint16_t scope, uint64_t chain) {
  if (plainTracks_[scope] != nullptr) return;  // tryEnd() would not give the sheet back
  if (LabelSheet* sheet = sheetOfOpenCall(*tracks_[scope])) sheet->chain = chain;
}

LabelSheet* Recorder::popSheet(Track& track, const Record& call) {
  if (track.sheets.empty() || track.sheets.back()->call != call.call) return nullptr;
  LabelSheet* sheet = track.sheets.back();
  track.sheets.pop_back();
  return sheet;
}

std::string_view Recorder::takeLabels(LabelSheet* sheet) {
  if (sheet == nullptr) return {};
  sheet->joinInto(labels_);
  channel_->labelTable().release(*sheet);
  return labels_;
}

[[gnu::noinline]] void Recorder::emitLinked(Track& track, const Record& call, uint64_t endTicks, const Causes* causes) {
  LabelSheet* sheet = popSheet(track, call);
  const uint64_t chain = sheet != nullptr ? sheet->chain : 0;
  const Appendix appendix{.labels = takeLabels(sheet), .chain = chain};
  emit(track.sync, call, track.stateAt(track.depth()), endTicks, causes, &appendix);
  if (linker_.isRunning() && call.detail != Detail::kNothing) linkCall(track, call, endTicks, appendix.labels);
}

void Recorder::linkCall(const Track& track, const Record& call, uint64_t endTicks, std::string_view labels) {
  const double roughNs = tickRate_.nsPerTick() * static_cast<double>(endTicks - call.start);
  if (roughNs > 0 && roughNs < kLeastStepNs) return;
  const uint64_t nowTicks = clock_.now();
  const uint64_t nowNs = os::monotonicNs();
  tickRate_.measure(nowTicks, nowNs);
  const auto toNs = [&](uint64_t ticks) {
    const double agoNs = tickRate_.nsPerTick() * static_cast<double>(counters::growth(ticks, nowTicks));
    return counters::growth(static_cast<uint64_t>(agoNs), nowNs);
  };
  // Of calls that nest, the step is the outermost one that began in the span's code.
  const uint16_t enclosing = enclosingScope(call.parent);
  const bool isInner = enclosing != 0 && toNs(tracks_[enclosing]->top[-1].start) >= linker_.runStartNs();
  if (isInner || toNs(endTicks) <= linker_.runStartNs()) return;
  linker_.addCall({.index = call.call, .tid = tid_, .scope = track.scope->id},
                  std::max(toNs(call.start), linker_.runStartNs()), toNs(endTicks), labels);
}

// The sampler finds a span's samples by its links, so it gets those that are about to be folded.
void Recorder::emitExcerpt(uint32_t slot, const Trail& trail) {
  const Span* open = openSpan(slot);
  if (open == nullptr || !intake_->showsOpenCalls() || !open->meter->series->sight.splitsCalls) return;
  const Appendix appendix{.trail = &trail};
  const size_t trailerOffset = open->meter->series->recordWords;
  uint64_t* words = ring_->reserve(trailerOffset + appendix.words());
  if (words == nullptr) return;
  auto* record = new (words) Record(*open->call);
  record->end = clock_.now();
  record->extras = kWithTrailer | kIsExcerpt;
  appendix.writeTo(words + trailerOffset);
  ring_->commit(trailerOffset + appendix.words());
}

}  // namespace framescope::producer
