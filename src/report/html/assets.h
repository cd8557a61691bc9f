// The page's JavaScript modules and style sheets, which embed.cmake compiles in.
#pragma once

struct page_asset {
    const char *name; // As modules import it, such as "page/views/grid.js".
    const char *text;
};

// In order of name. Ends with a zeroed one.
extern const struct page_asset page_assets[];
