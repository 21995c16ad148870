"""Taking frames and clips from videos. Of these modules, only `sampling` can be imported without the video extra."""
