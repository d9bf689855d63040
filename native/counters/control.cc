#include "counters/control.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "os/clock.h"

namespace framescope::counters {

namespace {

// The first answer can take a quarter of a second on an idle machine.
constexpr uint64_t kPatienceNs = 3'000'000'000;
constexpr int kPollMs = 20;

std::string openFifo(os::File& file, const std::string& path, int access) {
  file = os::File(open(path.c_str(), access | O_NONBLOCK | O_CLOEXEC));
  if (!file.isOpen())
    return errno == ENXIO ? "no perf is reading " + path
                          : "cannot open " + path + " (" + os::describeErrno(errno) + ")";
  struct stat status{};
  return fstat(file.fd(), &status) == 0 && S_ISFIFO(status.st_mode) ? "" : path + " is not a FIFO";
}

}  // namespace

std::string Control::connect(const std::string& controlPath, const std::string& ackPath) {
  const std::string failure = openFifo(control_, controlPath, O_WRONLY);
  // Opened for writing too, so that it never reads as closed.
  return failure.empty() && !ackPath.empty() ? openFifo(ack_, ackPath, O_RDWR) : failure;
}

// A process holds a shared lock on the FIFO while it wants perf on.
std::string Control::enable() {
  const uint64_t deadlineNs = os::monotonicNs() + kPatienceNs;
  while (flock(control_.fd(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK && os::monotonicNs() < deadlineNs)
    poll(nullptr, 0, 1);
  return send("enable\n");
}

std::string Control::disable() {
  const bool isWantedElsewhere = flock(control_.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  const std::string failure = isWantedElsewhere ? "" : send("disable\n");
  flock(control_.fd(), LOCK_UN);
  return failure;
}

std::string Control::send(std::string_view command) {
  std::array<pollfd, 2> watched{
      {{.fd = control_.fd(), .events = 0, .revents = 0}, {.fd = ack_.fd(), .events = POLLIN, .revents = 0}}};
  // Checked before writing, which would raise SIGPIPE.
  const auto hasEnded = [&](int timeoutMs) {
    return poll(watched.data(), watched.size(), timeoutMs) > 0 && watched[0].revents != 0;
  };
  if (hasEnded(0)) return "perf has ended";
  if (write(control_.fd(), command.data(), command.size()) < 0)
    return "cannot write to perf (" + os::describeErrno(errno) + ")";
  if (!ack_.isOpen()) return "";
  std::array<char, sizeof "ack\n"> answer{};
  for (const uint64_t deadlineNs = os::monotonicNs() + kPatienceNs; os::monotonicNs() < deadlineNs;) {
    if (hasEnded(kPollMs)) return "perf has ended";
    if (read(ack_.fd(), answer.data(), answer.size()) > 0) return "";
  }
  return "perf did not answer within 3 s";
}

}  // namespace framescope::counters
