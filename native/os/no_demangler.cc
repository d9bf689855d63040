// The prebuilds carry their own libc++. It demangles a type's name only in the message of an uncaught
// exception, and the demangler is over a quarter of the binary. This takes its place, so that name stays mangled.
#include <cstddef>

#ifdef _LIBCPP_VERSION
extern "C" char* __cxa_demangle(const char* /*name*/, char* /*buffer*/, size_t* /*length*/, int* status) {
  constexpr int kNotDemangled = -2;
  if (status != nullptr) *status = kNotDemangled;
  return nullptr;
}
#endif
