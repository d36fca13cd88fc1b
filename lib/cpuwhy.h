/* libcpuwhy: time and hardware counters around regions of your own code.
 *
 *     cpuwhy_region_begin("parse");
 *     parse(input);
 *     cpuwhy_region_end("parse");
 *
 * The regions are reported when the program is started by `cpuwhy` or `cpuwhy stat`. Otherwise the calls do nothing.
 * Any thread may call them, but no signal handler. They never fail, print or change errno. */
#ifndef CPUWHY_H
#define CPUWHY_H

#ifdef __cplusplus
extern "C" {
#endif

/* Begins a region inside those that this thread has open. The first 63 bytes of the name are copied. */
void cpuwhy_region_begin(const char *name);

/* Ends this thread's innermost open region of that name. Any still open inside it are reported as unfinished. */
void cpuwhy_region_end(const char *name);

#ifdef __cplusplus
}

namespace cpuwhy {

/* A region that lasts to the end of the scope. The name must last as long. */
class Region {
  public:
    explicit Region(const char *name) : name_(name) {
        cpuwhy_region_begin(name);
    }
    ~Region() {
        cpuwhy_region_end(name_);
    }
    Region(const Region &) = delete;
    Region &operator=(const Region &) = delete;

  private:
    const char *name_;
};

} // namespace cpuwhy
#endif

#endif
