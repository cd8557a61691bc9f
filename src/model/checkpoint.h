// Saves all that a model has gathered, and restores it, so that the records so far can be dropped.
//
// A checkpoint holds the model's tables byte for byte, so only the build that saved it can restore
// it. Samples' registers are left out, since they are the program's data.
#pragma once

#include "model/model.h"

// Takes the checkpoint's next bytes, or fills them in. False if that failed.
typedef bool checkpoint_channel(void *context, void *bytes, size_t size);

// False if the channel failed.
bool checkpoint_save(struct model *model, checkpoint_channel *write, void *context);
// Fills a new model. False if the channel failed or the bytes are no checkpoint of this build; the
// model can then only be destroyed.
bool checkpoint_restore(struct model *model, checkpoint_channel *read, void *context);
