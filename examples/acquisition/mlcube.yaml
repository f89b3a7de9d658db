name: strongest-signal
description: Buys from the sellers whose labels follow their features most closely.
docker:
  image: strongest-signal
tasks:
  buy:
    parameters:
      inputs: {input_dir: input/}
      outputs: {output_dir: output/}
