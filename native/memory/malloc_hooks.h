#pragma once

// Hooks malloc by patching the tables through which the loaded libraries call it. Each hook calls the function that the
// program would have called, so it works with any allocator.
namespace framescope::memory {

// The function of this name that calls end up in, past any stub in the program. Null if there is none.
void* findReal(const char* name);

// Hooks the libraries that have been loaded since the last call. False if the allocator cannot be found.
bool hookMalloc();
void unhookMalloc();

}  // namespace framescope::memory
