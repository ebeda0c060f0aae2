"""The paper's network: ResNet-50 stages, a BERT encoder, a CNN, Inception and CBAM."""
