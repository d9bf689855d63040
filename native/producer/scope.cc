#include "producer/scope.h"

#include <utility>

namespace framescope::producer {

const Scope* ScopeRegistry::declare(Declaration declaration) {
  const std::pair fullName(declaration.role, declaration.domain + ":" + declaration.name);
  const std::scoped_lock lock(mutex_);
  if (const auto known = byFullName_.find(fullName); known != byFullName_.end()) return known->second;
  if (scopes_.size() == kMaxScopes) return nullptr;
  Scope& scope = scopes_.emplace_back();
  scope.id = static_cast<uint16_t>(scopes_.size());
  if (declaration.role == Role::kCalls)
    scope.label = nvtx::registerLabel(declaration.domain, declaration.name, declaration.style);
  if (declaration.role == Role::kStage)
    scope.label = nvtx::registerLabel(declaration.domain, "wait", {.categoryName = declaration.name});
  if (declaration.role == Role::kGauge) scope.counter = nvtx::registerCounter(declaration.domain, declaration.name);
  scope.declaration = std::move(declaration);
  byFullName_[fullName] = &scope;
  return &scope;
}

const Scope* ScopeRegistry::find(size_t id) {
  const std::scoped_lock lock(mutex_);
  return id > 0 && id <= scopes_.size() ? &scopes_[id - 1] : nullptr;
}

double ScopeRegistry::agreeOnOrigin(uint16_t device, double ticks) {
  const std::scoped_lock lock(mutex_);
  return origins_.try_emplace(device, ticks).first->second;
}

}  // namespace framescope::producer
