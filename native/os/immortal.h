#pragma once

namespace framescope::os {

// The process's one T. It is never destroyed, because other threads may still use it during exit().
template <typename T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace framescope::os
