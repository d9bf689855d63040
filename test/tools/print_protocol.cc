// Prints the numbers that C++ and TypeScript must agree on, as JSON in the shape of lib/protocol.
#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <utility>

#include "counters/count.h"
#include "producer/mailbox.h"
#include "session/box_file.h"
#include "session/checkpoint.h"
#include "sinks/format.h"
#include "sinks/live_sink.h"
#include "stacks/snapshot.h"

using namespace framescope;

namespace {

using Numbers = std::initializer_list<std::pair<const char*, uint64_t>>;

void print(const char* name, Numbers numbers) {
  static const char* before = "{";
  std::printf("%s\"%s\":", std::exchange(before, ","), name);
  const char* separator = "{";
  for (const auto& [key, value] : numbers)
    std::printf("%s\"%s\":%llu", std::exchange(separator, ","), key, static_cast<unsigned long long>(value));
  std::printf("}");
}

template <typename Enum>
uint64_t number(Enum value) {
  return static_cast<uint64_t>(value);
}

void printMailbox() {
  using producer::Flow;
  using producer::Key;
  using producer::Mailbox;
  using producer::SharedMemory;
  constexpr size_t kBox = offsetof(SharedMemory, mailbox);
  constexpr size_t kFlow = offsetof(SharedMemory, flow);
  print("mailbox", {{"MAILBOX_BYTES", sizeof(SharedMemory)},
                    {"SIGNAL", offsetof(SharedMemory, signal) / 4},
                    {"ADDRESS", (kBox + offsetof(Mailbox, scopeAndIdType)) / 4},
                    {"DETAIL", (kBox + offsetof(Mailbox, detail)) / 4},
                    {"NUMBER", (kBox + offsetof(Mailbox, value)) / 8},
                    {"BIGINT", (kBox + offsetof(Mailbox, value)) / 8},
                    {"SPAN", (kBox + offsetof(Mailbox, span)) / 8},
                    {"START", (kBox + offsetof(Mailbox, span)) / 8},
                    {"LENGTH", (kBox + offsetof(Mailbox, elapsed)) / 8},
                    {"CHAIN", (kBox + offsetof(Mailbox, elapsed)) / 8},
                    {"SINCE_RUN", (kBox + offsetof(Mailbox, elapsed)) / 8},
                    {"RUNNING", (kFlow + offsetof(Flow, running)) / 8},
                    {"RUN", (kFlow + offsetof(Flow, run)) / 8},
                    {"CALLBACK", (kFlow + offsetof(Flow, callback)) / 4},
                    {"IS_FOLLOWED", (kFlow + offsetof(Flow, isFollowed)) / 4},
                    {"ID_TYPES", 1U << Mailbox::kIdTypeBits},
                    {"SIGNED_ID", number(Key::Type::kSigned)},
                    {"UNSIGNED_ID", number(Key::Type::kUnsigned)},
                    {"NUMBER_ID", number(Key::Type::kDouble)}});
}

void printFormat() {
  using namespace sinks;
  print("format", {{"FORMAT_VERSION", kFormatVersion}});
  print("BlockType", {{"metadata", number(BlockType::kMetadata)},
                      {"end", number(BlockType::kEnd)},
                      {"batch", number(BlockType::kBatch)},
                      {"index", number(BlockType::kIndex)},
                      {"tallies", number(BlockType::kTallies)},
                      {"threadTimes", number(BlockType::kThreadTimes)},
                      {"profiles", number(BlockType::kProfiles)},
                      {"openCalls", number(BlockType::kOpenCalls)},
                      {"load", number(BlockType::kLoad)},
                      {"memory", number(BlockType::kMemory)},
                      {"holdings", number(BlockType::kHoldings)}});
  print("MemoryFigure", {{"cpuTime", number(MemoryFigure::kCpuTime)},
                         {"resident", number(MemoryFigure::kResident)},
                         {"peak", number(MemoryFigure::kPeak)},
                         {"heap", number(MemoryFigure::kHeap)},
                         {"buffers", number(MemoryFigure::kBuffers)},
                         {"native", number(MemoryFigure::kNative)},
                         {"allocator", number(MemoryFigure::kAllocator)},
                         {"own", number(MemoryFigure::kOwn)},
                         {"collectedAt", number(MemoryFigure::kCollectedAt)},
                         {"keptHeap", number(MemoryFigure::kKeptHeap)},
                         {"keptBuffers", number(MemoryFigure::kKeptBuffers)},
                         {"heapRoom", number(MemoryFigure::kHeapRoom)},
                         {"limit", number(MemoryFigure::kLimit)},
                         {"limitUsed", number(MemoryFigure::kLimitUsed)},
                         {"usedHeap", number(MemoryFigure::kUsedHeap)}});
  print("HoldingKind", {{"blocks", number(HoldingKind::kBlocks)}, {"objects", number(HoldingKind::kObjects)}});
  print("LoadFigure", {{"cpus", number(LoadFigure::kCpus)},
                       {"idle", number(LoadFigure::kIdle)},
                       {"runQueue", number(LoadFigure::kRunQueue)},
                       {"throttled", number(LoadFigure::kThrottled)},
                       {"jobsRunning", number(LoadFigure::kJobsRunning)},
                       {"jobsQueued", number(LoadFigure::kJobsQueued)},
                       {"poolBusy", number(LoadFigure::kPoolBusy)},
                       {"poolBacklog", number(LoadFigure::kPoolBacklog)},
                       {"poolUntimed", number(LoadFigure::kPoolUntimed)},
                       {"sleptUntilTimer", number(LoadFigure::kSleptUntilTimer)},
                       {"sleptUntilInput", number(LoadFigure::kSleptUntilInput)},
                       {"machineCpus", number(LoadFigure::kMachineCpus)},
                       {"childrenBusy", number(LoadFigure::kChildrenBusy)}});
  print("OpenCallsKind", {{"stillOpen", kStillOpen}, {"leftOpen", kLeftOpen}});
  print("ProfileKind", {{"ordinary", number(ProfileKind::kOrdinary)},
                        {"call", number(ProfileKind::kCall)},
                        {"openCall", number(ProfileKind::kOpenCall)},
                        {"crowdedOut", number(ProfileKind::kCrowdedOut)},
                        {"outside", number(ProfileKind::kOutside)}});
  print("SampleFlag", {{"inKernel", number(stacks::ThreadState::kKernel)},
                       {"asleep", number(stacks::ThreadState::kAsleep)},
                       {"repeat", kIsRepeat},
                       {"inFrame", kIsInFrame},
                       {"inOtherSpan", kIsInOtherSpan},
                       {"shared", kIsShared}});
  print("KeyEncoding", {{"callIndex", kCallIndex},
                        {"smallInteger", kSmallInteger},
                        {"int64", kInt64},
                        {"uint64", kUint64},
                        {"double", kDouble},
                        {"float", kFloat}});
  print("RecordFlag", {{"callJumps", kCallJumps},
                       {"parentChanges", kParentChanges},
                       {"hasCauses", kHasCauses},
                       {"hasFailed", kHasFailed},
                       {"hasTrailer", kHasTrailer}});
  print("Cause", {{"cpu", producer::kCpu},
                  {"gc", producer::kGc},
                  {"run-queue", producer::kRunQueue},
                  {"throttled", producer::kThrottled},
                  {"sleep", producer::kSleep},
                  {"event-loop", producer::kEventLoop},
                  {"thread-pool", producer::kThreadPool},
                  {"awaited", producer::kAwaited},
                  {"unknown", producer::kUnknown}});
  print("FieldEncoding", {{"unset", kFieldUnset}, {"double", kFieldDouble}, {"whole", kFieldWhole}});
  print("TallyNumber", {{"dropped", kDropped},
                        {"thinned", kThinned},
                        {"unfinished", kUnfinished},
                        {"sampledOwnNs", kSampledOwnNs},
                        {"sampledOtherNs", kSampledOtherNs},
                        {"startupNs", kStartupNs},
                        {"givenUp", kGivenUp},
                        {"firstMisuse", kFirstMisuse}});
}

void printBlackBox() {
  using producer::Record;
  using producer::Ring;
  print("box", {{"BOX_LAYOUT", session::Checkpoint::kLayout}, {"TIME_ONLY", number(producer::Detail::kTime)}});
  using session::BoxFile;
  print("BoxLayout", {{"slotBytes", BoxFile::kSlotBytes},
                      {"exitFlag", BoxFile::kExitFlagAt},
                      {"firstRegion", BoxFile::kFirstRegionAt},
                      {"regionBytes", BoxFile::kRegionBytes},
                      {"openTable", BoxFile::kOpenTableAt},
                      {"labelTable", BoxFile::kLabelTableAt},
                      {"ring", BoxFile::kRingAt}});
  print("RingLayout", {{"chunkBytes", 8 * Ring::kChunkWords},
                       {"chunks", Ring::kMaxChunks},
                       {"written", offsetof(Ring::Head, written)},
                       {"order", offsetof(Ring::Head, order)}});
  print("RecordLayout", {{"series", offsetof(Record, series)},
                         {"parent", offsetof(Record, parent)},
                         {"bodyType", offsetof(Record, bodyType)},
                         {"detail", offsetof(Record, detail)},
                         {"extras", offsetof(Record, extras)},
                         {"hasFailed", offsetof(Record, hasFailed)},
                         {"call", offsetof(Record, call)},
                         {"start", offsetof(Record, start)},
                         {"end", offsetof(Record, end)},
                         {"body", offsetof(Record, body)},
                         {"bytes", sizeof(Record)}});
}

void printLinks() {
  using namespace sinks;
  using producer::LabelSheet;
  using producer::LinkKind;
  using producer::Trailer;
  print("LinkKind", {{"code", number(LinkKind::kOwnCode)},
                     {"call", number(LinkKind::kCall)},
                     {"job", number(LinkKind::kJob)},
                     {"task", number(LinkKind::kTask)},
                     {"timer", number(LinkKind::kTimer)},
                     {"request", number(LinkKind::kRequest)},
                     {"child", number(LinkKind::kChild)},
                     {"socket", number(LinkKind::kSocket)},
                     {"wait", number(LinkKind::kWait)}});
  print("TrailerPart",
        {{"chain", kHasChain}, {"labels", kHasLabels}, {"links", kHasLinks}, {"areFolded", kAreLinksFolded}});
  print("LinkPart", {{"thread", kLinkThread},
                     {"call", kLinkCall},
                     {"text", kLinkText},
                     {"inner", kLinkInner},
                     {"throttled", kLinkThrottled},
                     {"isFolded", kLinkFolded},
                     {"awake", kLinkAwake}});
  print("Extra",
        {{"causes", producer::kWithCauses}, {"trailer", producer::kWithTrailer}, {"isExcerpt", producer::kIsExcerpt}});
  print("TrailerLayout", {{"words", offsetof(Trailer, words)},
                          {"labelBytes", offsetof(Trailer, labelBytes)},
                          {"chain", offsetof(Trailer, chain)},
                          {"bytes", sizeof(Trailer)}});
  print("SheetLayout", {{"call", offsetof(LabelSheet, call)},
                        {"series", offsetof(LabelSheet, series)},
                        {"isInUse", offsetof(LabelSheet, isInUse)},
                        {"lengths", offsetof(LabelSheet, lengths)},
                        {"texts", offsetof(LabelSheet, texts)},
                        {"bytes", sizeof(LabelSheet)}});
  print("labels", {{"MAX_LABELS", producer::kMaxLabels}, {"MAX_LABEL_BYTES", producer::kMaxLabelBytes}});
}

void printLive() {
  using sinks::Figures;
  using sinks::Sample;
  print("Figure", {{"version", offsetof(Figures, version) / 8},
                   {"samples", offsetof(Figures, samples) / 8},
                   {"finite", offsetof(Figures, finite) / 8},
                   {"unsampled", offsetof(Figures, unsampled) / 8},
                   {"estimates", offsetof(Figures, estimates) / 8},
                   {"timeNs", offsetof(Figures, timeNs) / 8},
                   {"total", offsetof(Figures, total) / 8},
                   {"correction", offsetof(Figures, correction) / 8},
                   {"minimum", offsetof(Figures, minimum) / 8},
                   {"maximum", offsetof(Figures, maximum) / 8},
                   {"p50", offsetof(Figures, p50) / 8},
                   {"p95", offsetof(Figures, p95) / 8},
                   {"p99", offsetof(Figures, p99) / 8},
                   {"count", sizeof(Figures) / 8}});
  print("SampleLayout", {{"timestampNs", offsetof(Sample, timestampNs)},
                         {"value", offsetof(Sample, value)},
                         {"key", offsetof(Sample, key)},
                         {"executionId", offsetof(Sample, executionId)},
                         {"parent", offsetof(Sample, parent)},
                         {"keyType", offsetof(Sample, keyType)},
                         {"bytes", sizeof(Sample)}});
}

}  // namespace

int main() {
  using namespace counters::count;
  printMailbox();
  printFormat();
  printBlackBox();
  printLinks();
  printLive();
  print("misuses", {{"kinds", producer::kMisuseKinds}, {"crossed", producer::kCrossedMisuse}});
  print("stages", {{"states", producer::kStageStates},
                   {"BETWEEN_WAITS", producer::kBetweenWaits},
                   {"INACTIVE", producer::kInactive}});
  print("counts", {{"didNotRun", kDidNotRun},
                   {"unread", kUnread},
                   {"thinned", kThinned},
                   {"zero", of(0, false)},
                   {"estimatedSeven", of(7, true)},
                   {"MAX_EVENTS", counters::kMaxEvents}});
  std::puts("}");
}
