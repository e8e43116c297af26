pip install bitsandbytes==0.45.2
