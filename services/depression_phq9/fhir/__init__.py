"""FHIR R4: a QuestionnaireResponse in, US Core Observations out."""
