repo:
  namespace: ompscope
  api: v2.0
