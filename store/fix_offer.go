package store

import (
	"gorm.io/gorm"

	"reprobe/store/incident"
)

const fixOnOffer = "project_id = ? AND fix_run_id IS NOT NULL AND state NOT IN ?"

// loadOffers asks the server's own run of the main branch to try each patch that is on offer.
func loadOffers(tx *gorm.DB, job *Job) error {
	if !job.Run.Main || job.Run.Uploaded() {
		return nil
	}
	var incidents []incident.Incident
	err := tx.Select("DISTINCT ON (fix_run_id) fix_run_id, patch").Where(fixOnOffer, job.Project.ID, endedStates).Find(&incidents).Error
	job.Offers = map[int64][]byte{}
	for _, i := range incidents {
		job.Offers[*i.FixRunID] = i.Patch
	}
	return err
}

// withdrawOffers follows recordHistory, which has replaced each patch that the run verified anew.
func withdrawOffers(tx *gorm.DB, f *finished) error {
	if !f.Run.Main || f.Run.Mobile || f.Report == nil {
		return nil
	}
	stale, why := tx.Where("fix_run_id IN ?", f.StaleOffers), "The patch no longer applies to the code."
	if f.Run.Uploaded() {
		// The server has no code to try the patch on, so it stands only for the commit that it was verified on.
		stale = tx.Where("fix_run_id IN (SELECT id FROM runs WHERE project_id = ? AND commit_hash <> ? AND "+runBegan+" <= ?)",
			f.Project.ID, f.Run.Commit, f.Run.Began())
		why = "The code has changed since the patch was verified, and an uploaded run cannot show that it still applies."
	}
	var incidents []*incident.Incident
	if err := stale.Where(fixOnOffer, f.Project.ID, endedStates).Find(&incidents).Error; err != nil {
		return err
	}
	for _, i := range incidents {
		withdrawn := i.WithdrawFix(why)
		if err := saveUpdate(tx, f.Run, incident.Update{Incident: i, Events: []incident.Event{withdrawn}}); err != nil {
			return err
		}
	}
	return nil
}
